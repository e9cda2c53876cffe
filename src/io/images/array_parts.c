/* The parts of files that each hold many pictures, or labels, by their names. */
#include "io/images/reading.h"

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
        if (earlier->content != finding->content || earlier->place.part != finding->place.part)
            continue;
        if (are_twins(&collection->files[i], &collection->files[index])) {
            finding->content = CONTENT_OTHER;
            finding->place.part = PART_NONE;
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

saep_status layout_arrays(struct picture_reading *reading, saep_error *error) {
    const struct collection *collection = &reading->collection;
    unsigned present = 0;
    for (size_t i = 0; i < collection->count; i++) {
        struct finding *finding = finding_of(collection, i);
        const struct collected *file = &collection->files[i];
        const enum part part = part_named(span_of(file->name));
        finding->place.part = finding->array ? part : PART_NONE;
        if (finding->content == CONTENT_OTHER && file->problem && part != PART_NONE)
            return collected_failure(file, error);
        if (finding->content == CONTENT_ARRAY)
            present |= 1U << finding->place.part;
    }
    const bool train_named = present & 1U << PART_TRAIN;
    const bool split = has_two_parts(present | (present & 1U << PART_NONE ? 1U << PART_TRAIN : 0));
    const bool tested = present & 1U << PART_TEST;
    if (split && !tested)
        run_say(collection->run, SAEP_EVENT_NOTE, "%s: the validation part counts as the test part",
                collection->path);
    for (size_t i = 0; i < collection->count; i++) {
        struct finding *finding = finding_of(collection, i);
        if (!finding->array)
            continue;
        if (!split) /* labels that are named for an absent part are not these pictures' */
            finding->place.part =
                finding->place.part == PART_NONE || present & (1U << finding->place.part | 1U)
                    ? PART_TRAIN
                    : PART_NONE;
        else if (finding->place.part == PART_NONE)
            finding->place.part = train_named ? PART_NONE : PART_TRAIN;
        else if (finding->place.part == PART_VALIDATION)
            finding->place.part = tested ? PART_NONE : PART_TEST;
        if (finding->place.part != PART_NONE)
            TRY(drop_twins(collection, i, error));
    }
    return SAEP_OK;
}
