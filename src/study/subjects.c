#include "study/subjects.h"

#include "base/memory.h"
#include "base/random.h"
#include "data/repeats.h"
#include "data/sample.h"
#include "report/markup.h"

#include <string.h>

#define CLASSES_QUOTED 12

const char *source_item(const struct study_source *source, const char *item) {
    const size_t length = strlen(source->name);
    return strncmp(item, source->name, length) == 0 && item[length] == ':' ? item + length + 1
                                                                           : NULL;
}

static int find_class(const struct schema *schema, const char *text, size_t length) {
    for (int i = 0; i < schema->class_count; i++)
        if (strncmp(schema->classes[i], text, length) == 0 && !schema->classes[i][length])
            return i;
    return -1;
}

/* Class names may hold hyphens, so every hyphen is tried. Returns how many readings there are. */
static int read_pair(const struct schema *schema, const char *text, int classes[2]) {
    int readings = 0;
    for (const char *hyphen = strchr(text, '-'); hyphen; hyphen = strchr(hyphen + 1, '-')) {
        const int first = find_class(schema, text, (size_t)(hyphen - text));
        const int second = find_class(schema, hyphen + 1, strlen(hyphen + 1));
        if (first >= 0 && second >= 0 && first != second) {
            classes[0] = MIN(first, second);
            classes[1] = MAX(first, second);
            readings++;
        }
    }
    return readings;
}

static bool in_subject(const struct subject *subject, size_t row) {
    const int32_t *labels = subject->source.dataset->targets.labels;
    return !subject->is_pair || labels[row] == subject->classes[0] ||
           labels[row] == subject->classes[1];
}

static saep_status add_subject(struct subjects *subjects, struct subject subject,
                               const char *prefix, const char *name, saep_error *error) {
    for (size_t row = 0; row < subject.source.dataset->rows; row++)
        subject.rows += in_subject(&subject, row);
    struct buffer whole = {0};
    buffer_print(&whole, "%s%s%s", prefix ? prefix : "", prefix ? ":" : "", name);
    if (whole.failed || !memory_reserve(&subjects->items, &subjects->capacity,
                                        (size_t)subjects->count + 1, sizeof subject)) {
        buffer_free(&whole);
        return FAIL_MEMORY(error);
    }
    subject.name = whole.bytes;
    subjects->items[subjects->count++] = subject;
    return SAEP_OK;
}

/* Adds a data set if the item, [NAME:]FIRST-SECOND or [NAME:]all, applies to this source. */
static saep_status try_pair(struct subjects *subjects, struct study_source source, bool alone,
                            const char *item, saep_error *error) {
    struct subject subject = {.source = source, .is_pair = true};
    const char *own = source_item(&source, item);
    if (own && !read_pair(source.schema, item, subject.classes))
        item = own;
    if (strcmp(item, "all") == 0)
        return add_subject(subjects, (struct subject){.source = source}, NULL, source.name, error);
    const int readings = read_pair(source.schema, item, subject.classes);
    if (readings > 1)
        return FAIL(error, SAEP_BAD_USAGE,
                    "--pairs: '%s' can be read as more than one pair of classes; "
                    "name the two in the other order",
                    item);
    return readings ? add_subject(subjects, subject, alone ? NULL : source.name, item, error)
                    : SAEP_OK;
}

static saep_status refuse_pair(const struct study_source *sources, size_t count, const char *item,
                               saep_error *error) {
    struct buffer known = {0};
    for (size_t i = 0; i < count; i++) {
        const struct schema *schema = sources[i].schema;
        buffer_print(&known, "; %s has %s", sources[i].name, schema->class_count ? "" : "none");
        for (int label = 0; label < MIN(schema->class_count, CLASSES_QUOTED); label++)
            buffer_print(&known, "%s%s", label ? ", " : "", schema->classes[label]);
        buffer_text(&known, schema->class_count > CLASSES_QUOTED ? ", ..." : "");
    }
    const saep_status status =
        known.failed ? FAIL_MEMORY(error)
                     : FAIL(error, SAEP_BAD_USAGE,
                            "--pairs: '%s' is not two different classes joined by a hyphen%s", item,
                            known.bytes);
    buffer_free(&known);
    return status;
}

static saep_status add_pairs(const struct study_source *sources, size_t count, struct words pairs,
                             struct subjects *subjects, saep_error *error) {
    for (size_t item = 0; item < pairs.count; item++) {
        const int before = subjects->count;
        for (size_t i = 0; i < count; i++)
            TRY(try_pair(subjects, sources[i], count == 1, words_text(&pairs, item), error));
        if (subjects->count == before)
            return refuse_pair(sources, count, words_text(&pairs, item), error);
    }
    for (size_t i = 0; i < count; i++) {
        bool used = false;
        for (int other = 0; other < subjects->count; other++)
            used |= subjects->items[other].source.dataset == sources[i].dataset;
        if (!used)
            return FAIL(error, SAEP_BAD_USAGE,
                        "--pairs: no pair applies to %s; add %s:all to keep all its rows",
                        sources[i].name, sources[i].name);
    }
    return SAEP_OK;
}

static bool name_taken(const struct subjects *subjects, int before, const char *name) {
    for (int i = 0; i < before; i++)
        if (strcmp(subjects->items[i].name, name) == 0)
            return true;
    return false;
}

/* Results are looked up by name, and a file's name need not be UTF-8. */
static saep_status settle_name(struct subjects *subjects, int index, const char *wanted,
                               saep_error *error) {
    struct buffer name = {0};
    markup_text(&name, MARKUP_PLAIN, wanted);
    const size_t length = name.length;
    for (int copy = 2; !name.failed && name_taken(subjects, index, name.bytes); copy++) {
        name.length = length;
        buffer_print(&name, " (%d)", copy);
    }
    if (name.failed) {
        buffer_free(&name);
        return FAIL_MEMORY(error);
    }
    free(subjects->items[index].name);
    subjects->items[index].name = name.bytes;
    return SAEP_OK;
}

saep_status subjects_plan(const struct study_source *sources, size_t count,
                          const struct study_settings *settings, struct subjects *subjects,
                          saep_error *error) {
    *subjects = (struct subjects){0};
    if (settings->pairs.count)
        TRY(add_pairs(sources, count, settings->pairs, subjects, error));
    for (size_t i = 0; !settings->pairs.count && i < count; i++)
        TRY(add_subject(subjects, (struct subject){.source = sources[i]}, NULL, sources[i].name,
                        error));

    const struct words *names = &settings->names;
    if (names->count && names->count != (size_t)subjects->count)
        return FAIL(error, SAEP_BAD_USAGE, "--names: give one for each data set: %d, not %zu",
                    subjects->count, names->count);
    for (int i = 0; i < subjects->count; i++) {
        const struct subject *subject = &subjects->items[i];
        TRY(settle_name(subjects, i, names->count ? words_text(names, (size_t)i) : subject->name,
                        error));
        if (subject->rows < (size_t)settings->folds)
            return FAIL(error, SAEP_BAD_DATA, "%s: %zu rows cannot make %d folds; lower --folds",
                        subject->name, subject->rows, settings->folds);
    }
    return SAEP_OK;
}

void subjects_free(struct subjects *subjects) {
    for (int i = 0; i < subjects->count; i++) {
        subject_close(&subjects->items[i]);
        free(subjects->items[i].name);
    }
    free(subjects->items);
    *subjects = (struct subjects){0};
}

/* Makes the pair a binary problem of its own. `rows` is scratch, with room for all of them. */
static saep_status gather_pair(struct subject *subject, struct rows rows, saep_error *error) {
    const struct dataset *whole = subject->source.dataset;
    rows.count = 0;
    for (size_t row = 0; row < whole->rows; row++)
        if (in_subject(subject, row))
            rows.items[rows.count++] = (uint32_t)row;
    TRY(dataset_sample(whole, &subject->schema, rows, &subject->pair_rows, error));
    int32_t *labels = dataset_allocate(&subject->pair_rows, rows.count, sizeof *labels);
    if (!labels)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < rows.count; i++)
        labels[i] = whole->targets.labels[rows.items[i]] == subject->classes[1];
    subject->pair_rows.targets.labels = labels;
    subject->pair_rows.targets.classes = 2;
    subject->pair_rows.targets.task = TASK_BINARY;
    subject->dataset = &subject->pair_rows;

    for (int i = 0; i < 2; i++)
        subject->pair_classes[i] = subject->schema.classes[subject->classes[i]];
    subject->schema.classes = subject->pair_classes;
    subject->schema.class_count = 2;
    subject->schema.task = TASK_BINARY;
    return SAEP_OK;
}

saep_status subject_open(struct subject *subject, int folds, uint64_t seed, saep_error *error) {
    subject->schema = *subject->source.schema;
    subject->dataset = subject->source.dataset;
    subject->splits = NEW(struct split, (size_t)folds);
    if (!subject->splits)
        return FAIL_MEMORY(error);
    struct rows rows = {0};
    saep_status status = rows_all(subject->rows, &rows, error);
    if (status == SAEP_OK && subject->is_pair) {
        status = gather_pair(subject, rows, error);
        for (size_t row = 0; row < rows.count; row++)
            rows.items[row] = (uint32_t)row;
    }
    struct dataset grouped = *subject->dataset;
    uint32_t *groups = NULL;
    if (status == SAEP_OK)
        status = repeats_group(&subject->schema, &grouped, rows, &groups, error);
    grouped.groups = groups ? groups : grouped.groups;
    if (status == SAEP_OK)
        status =
            split_folds(&grouped, rows, folds, hash_text(seed, "study"), subject->splits, error);
    subject->split_count = status == SAEP_OK ? folds : 0;
    free(groups);
    rows_free(&rows);
    return status;
}

void subject_close(struct subject *subject) {
    for (int i = 0; i < subject->split_count; i++)
        split_free(&subject->splits[i]);
    free(subject->splits);
    dataset_free(&subject->pair_rows);
    subject->pair_rows = (struct dataset){0};
    subject->splits = NULL;
    subject->split_count = 0;
    subject->dataset = NULL;
}
