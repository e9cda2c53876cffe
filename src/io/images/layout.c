#include "io/images/layout.h"

#include "data/cells/spans.h"

#include <strings.h>

static const struct part_word {
    const char *word;
    enum part part;
} part_words[] = {
    {"train", PART_TRAIN},    {"training", PART_TRAIN},   {"data_batch", PART_TRAIN},
    {"test", PART_TEST},      {"testing", PART_TEST},     {"t10k", PART_TEST},
    {"val", PART_VALIDATION}, {"valid", PART_VALIDATION}, {"validation", PART_VALIDATION}};

enum part picture_part_named(const char *name, size_t length) {
    for (size_t at = length; at-- > 0;)
        for (size_t i = 0; i < COUNT_OF(part_words) && (at == 0 || !is_letter(name[at - 1])); i++) {
            const size_t end = at + strlen(part_words[i].word);
            if (end <= length && (end == length || !is_letter(name[end])) &&
                strncasecmp(name + at, part_words[i].word, end - at) == 0)
                return part_words[i].part;
        }
    return PART_NONE;
}

enum part validation_part(const struct collection *collection, bool has_test, bool *said) {
    if (!*said)
        run_say(collection->run, SAEP_EVENT_NOTE, "%s: the validation part %s", collection->path,
                has_test ? "counts as training data" : "counts as the test part");
    *said = true;
    return has_test ? PART_TRAIN : PART_TEST;
}

bool has_two_parts(unsigned present) {
    return (present & 1U << PART_TRAIN) && (present & (1U << PART_TEST | 1U << PART_VALIDATION));
}

/* The same file again, as downloads leave them: compressed, or spelled with other punctuation. */
static bool are_twins(const struct collected *first, const struct collected *second) {
    const struct picture_array *one = &((const struct finding *)first->note)->array->header;
    const struct picture_array *other = &((const struct finding *)second->note)->array->header;
    if (one->count != other->count)
        return false;
    const char *a = base_name(first->name);
    const char *b = base_name(second->name);
    for (; *a && *b && (*a == *b || (strchr("-._", *a) && strchr("-._", *b))); a++, b++) {
    }
    if (!*a && !*b) /* CIFAR's batches state no count, so only their paths tell them apart */
        return !one->label_bytes;
    return (!*a && *b == '.') || (!*b && *a == '.');
}

/* A part has one array and one file of labels, or any number of CIFAR's batches. */
static saep_status drop_twins(const struct collection *collection, size_t index,
                              saep_error *error) {
    struct finding *finding = finding_of(collection, index);
    for (size_t i = index; i-- > 0;) {
        const struct finding *earlier = finding_of(collection, i);
        if (earlier->content != finding->content || earlier->part != finding->part)
            continue;
        if (are_twins(&collection->files[i], &collection->files[index])) {
            finding->content = CONTENT_OTHER;
            finding->part = PART_NONE;
            return SAEP_OK;
        }
        if (earlier->array->header.label_bytes && finding->array->header.label_bytes)
            return SAEP_OK;
        return FAIL(error, SAEP_BAD_DATA,
                    "%s: both %s and %s hold %s; keep one, or give one file with --labels",
                    collection->path, collection->files[i].name, collection->files[index].name,
                    finding->content == CONTENT_LABELS ? "labels" : "pictures");
    }
    return SAEP_OK;
}

saep_status finding_failure(const struct collection *collection, size_t index, saep_error *error) {
    error_set(error, SAEP_BAD_DATA, "%s", finding_of(collection, index)->problem);
    collection_blame(collection, &collection->files[index], error);
    return SAEP_BAD_DATA;
}

saep_status layout_arrays(const struct collection *collection, saep_error *error) {
    unsigned present = 0;
    for (size_t i = 0; i < collection->count; i++) {
        struct finding *finding = finding_of(collection, i);
        const char *name = collection->files[i].name;
        const enum part part = picture_part_named(name, strlen(name));
        finding->part = finding->array ? part : PART_NONE;
        if (finding->content == CONTENT_OTHER && finding->problem && part != PART_NONE)
            return finding_failure(collection, i, error);
        if (finding->content == CONTENT_ARRAY)
            present |= 1U << finding->part;
    }
    const bool train_named = present & 1U << PART_TRAIN;
    const bool split = has_two_parts(present | (present & 1U << PART_NONE ? 1U << PART_TRAIN : 0));
    bool said = false;
    for (size_t i = 0; i < collection->count; i++) {
        struct finding *finding = finding_of(collection, i);
        if (!finding->array)
            continue;
        if (!split) /* labels that are named for an absent part are not these pictures' */
            finding->part = finding->part == PART_NONE || present & (1U << finding->part | 1U)
                                ? PART_TRAIN
                                : PART_NONE;
        else if (finding->part == PART_NONE)
            finding->part = train_named ? PART_NONE : PART_TRAIN;
        else if (finding->part == PART_VALIDATION)
            finding->part =
                present & 1U << PART_TEST ? PART_NONE : validation_part(collection, false, &said);
        if (finding->part != PART_NONE)
            TRY(drop_twins(collection, i, error));
    }
    return SAEP_OK;
}
