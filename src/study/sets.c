#include "study/sets.h"

#include "base/memory.h"
#include "base/random.h"
#include "data/repeats.h"
#include "data/sample.h"
#include "data/table/names.h"
#include "model/names.h"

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

/* Class names may hold hyphens, so every hyphen is tried. Returns in how many ways it can be read.
 */
static int read_pair(const struct schema *schema, const char *text, int classes[2]) {
    int ways = 0;
    for (const char *hyphen = strchr(text, '-'); hyphen; hyphen = strchr(hyphen + 1, '-')) {
        const int first = find_class(schema, text, (size_t)(hyphen - text));
        const int second = find_class(schema, hyphen + 1, strlen(hyphen + 1));
        if (first >= 0 && second >= 0 && first != second) {
            classes[0] = MIN(first, second);
            classes[1] = MAX(first, second);
            ways++;
        }
    }
    return ways;
}

static bool in_set(const struct study_set *set, size_t row) {
    const int32_t *labels = set->source->dataset->targets.labels;
    return !set->is_pair || labels[row] == set->classes[0] || labels[row] == set->classes[1];
}

static saep_status add_set(struct study_sets *sets, struct study_set set, const char *prefix,
                           const char *name, saep_error *error) {
    for (size_t row = 0; row < set.source->dataset->rows; row++)
        set.rows += in_set(&set, row);
    struct buffer whole = {0};
    buffer_print(&whole, "%s%s%s", prefix ? prefix : "", prefix ? ":" : "", name);
    if (whole.failed ||
        !memory_reserve(&sets->items, &sets->capacity, (size_t)sets->count + 1, sizeof set)) {
        buffer_free(&whole);
        return FAIL_MEMORY(error);
    }
    set.name = whole.bytes;
    sets->items[sets->count++] = set;
    return SAEP_OK;
}

/* Adds a data set if the item, [NAME:]FIRST-SECOND or [NAME:]all, applies to this source. */
static saep_status try_pair(struct study_sets *sets, const struct study_source *source, bool alone,
                            const char *item, saep_error *error) {
    struct study_set set = {.source = source, .is_pair = true};
    const char *own = source_item(source, item);
    if (own && !read_pair(source->schema, item, set.classes))
        item = own;
    if (strcmp(item, "all") == 0)
        return add_set(sets, (struct study_set){.source = source}, NULL, source->name, error);
    const int ways = read_pair(source->schema, item, set.classes);
    if (ways > 1)
        return FAIL(error, SAEP_BAD_USAGE,
                    "--pairs: '%s' can be read as more than one pair of classes; "
                    "name the two in the other order",
                    item);
    return ways ? add_set(sets, set, alone ? NULL : source->name, item, error) : SAEP_OK;
}

static saep_status refuse_pair(const struct study_source *sources, size_t count, const char *item,
                               saep_error *error) {
    SCOPED(buffer_free) struct buffer known = {0};
    for (size_t i = 0; i < count; i++) {
        const struct schema *schema = sources[i].schema;
        buffer_print(&known, "; %s has %s", sources[i].name, schema->class_count ? "" : "none");
        for (int label = 0; label < MIN(schema->class_count, CLASSES_QUOTED); label++)
            buffer_print(&known, "%s%s", label ? ", " : "", schema->classes[label]);
        buffer_text(&known, schema->class_count > CLASSES_QUOTED ? ", ..." : "");
    }
    TRY(buffer_status(&known, error));
    return FAIL(error, SAEP_BAD_USAGE,
                "--pairs: '%s' is not two different classes joined by a hyphen%s", item,
                known.bytes);
}

static saep_status add_pairs(const struct study_source *sources, size_t count, struct words pairs,
                             struct study_sets *sets, saep_error *error) {
    for (size_t item = 0; item < pairs.count; item++) {
        const int before = sets->count;
        for (size_t i = 0; i < count; i++)
            TRY(try_pair(sets, &sources[i], count == 1, words_text(&pairs, item), error));
        if (sets->count == before)
            return refuse_pair(sources, count, words_text(&pairs, item), error);
    }
    for (size_t i = 0; i < count; i++) {
        bool used = false;
        for (int other = 0; other < sets->count; other++)
            used |= sets->items[other].source == &sources[i];
        if (!used)
            return FAIL(error, SAEP_BAD_USAGE,
                        "--pairs: no pair applies to %s; add %s:all to keep all its rows",
                        sources[i].name, sources[i].name);
    }
    return SAEP_OK;
}

static bool name_taken(const struct study_sets *sets, int before, const char *name) {
    for (int i = 0; i < before; i++)
        if (strcmp(sets->items[i].name, name) == 0)
            return true;
    return false;
}

/* Results are looked up by name, and a file's name need not be UTF-8. */
static saep_status settle_name(struct study_sets *sets, int index, const char *wanted,
                               saep_error *error) {
    struct buffer name = {0};
    name_add_readable(&name, wanted);
    const size_t length = name.length;
    for (int copy = 2; !name.failed && name_taken(sets, index, name.bytes); copy++) {
        name.length = length;
        buffer_print(&name, " (%d)", copy);
    }
    free(sets->items[index].name);
    sets->items[index].name = name.bytes;
    return buffer_status(&name, error);
}

static saep_status settle_sets(struct study_sets *sets, const struct words *names,
                               const struct study_settings *settings, saep_error *error) {
    if (names->count && names->count != (size_t)sets->count)
        return FAIL(error, SAEP_BAD_USAGE, "--names: give one for each data set: %d, not %zu",
                    sets->count, names->count);
    for (int i = 0; i < sets->count; i++) {
        struct study_set *set = &sets->items[i];
        /* Folds that shared a seed would share PRS's coins, and be no independent evidence. */
        set->seed = settings->search.seed + (uint64_t)i * (uint64_t)settings->folds;
        TRY(settle_name(sets, i, names->count ? words_text(names, (size_t)i) : set->name, error));
        if (set->rows < (size_t)settings->folds)
            return FAIL(error, SAEP_BAD_DATA, "%s: %zu rows cannot make %d folds; lower --folds",
                        set->name, set->rows, settings->folds);
    }
    return SAEP_OK;
}

saep_status sets_plan(const struct study_source *sources, size_t count,
                      const struct study_settings *settings, struct study_sets *sets,
                      saep_error *error) {
    SCOPED(words_free) struct words pairs, names = {0};
    TRY(list_parse(settings->pairs, &pairs, error));
    if (pairs.count)
        TRY(add_pairs(sources, count, pairs, sets, error));
    for (size_t i = 0; !pairs.count && i < count; i++)
        TRY(add_set(sets, (struct study_set){.source = &sources[i]}, NULL, sources[i].name, error));
    TRY(list_parse(settings->names, &names, error));
    return settle_sets(sets, &names, settings, error);
}

void sets_free(struct study_sets *sets) {
    for (int i = 0; i < sets->count; i++) {
        set_close(&sets->items[i]);
        free(sets->items[i].name);
        free(sets->items[i].test_folds);
    }
    free(sets->items);
}

/* Makes the pair a binary problem of its own. */
static saep_status gather_pair(struct study_set *set, saep_error *error) {
    const struct dataset *whole = set->source->dataset;
    SCOPED(rows_free) struct rows rows = {NEW(uint32_t, set->rows), 0};
    if (!rows.items)
        return FAIL_MEMORY(error);
    for (size_t row = 0; row < whole->rows; row++)
        if (in_set(set, row))
            rows.items[rows.count++] = (uint32_t)row;
    TRY(dataset_sample(whole, &set->schema, rows, &set->pair_rows, error));
    int32_t *labels = dataset_allocate(&set->pair_rows, rows.count, sizeof *labels);
    if (!labels)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < rows.count; i++)
        labels[i] = whole->targets.labels[rows.items[i]] == set->classes[1];
    set->pair_rows.targets.labels = labels;
    set->pair_rows.targets.classes = 2;
    set->pair_rows.targets.task = TASK_BINARY;
    set->dataset = &set->pair_rows;

    for (int i = 0; i < 2; i++)
        set->pair_classes[i] = set->schema.classes[set->classes[i]];
    set->schema.classes = set->pair_classes;
    set->schema.class_count = 2;
    set->schema.task = TASK_BINARY;
    return SAEP_OK;
}

saep_status set_open(struct study_set *set, const struct study_settings *settings,
                     saep_error *error) {
    const int folds = settings->folds;
    set->schema = *set->source->schema;
    set->dataset = set->source->dataset;
    set->splits = NEW(struct split, (size_t)folds);
    set->test_folds = NEW(uint16_t, set->rows);
    if (!set->splits || !set->test_folds)
        return FAIL_MEMORY(error);
    if (set->is_pair)
        TRY(gather_pair(set, error));
    SCOPED(rows_free) struct rows rows;
    TRY(rows_all(set->rows, &rows, error));
    OWNED uint32_t *groups = NULL;
    TRY(repeats_group(&set->schema, set->dataset, rows, &groups, error));
    struct dataset grouped = *set->dataset;
    grouped.groups = groups ? groups : grouped.groups;
    const uint64_t key = hash_text(settings->search.seed, "study");
    TRY(error_blame(set->name, split_folds(&grouped, rows, folds, key, set->splits, error), error));
    set->split_count = folds;
    for (int fold = 0; fold < folds; fold++)
        for (size_t i = 0; i < set->splits[fold].held.count; i++)
            set->test_folds[set->splits[fold].held.items[i]] = (uint16_t)fold;
    return SAEP_OK;
}

void set_close(struct study_set *set) {
    for (int i = 0; i < set->split_count; i++)
        split_free(&set->splits[i]);
    free(set->splits);
    dataset_free(&set->pair_rows);
    set->pair_rows = (struct dataset){0};
    set->splits = NULL;
    set->split_count = 0;
    set->dataset = NULL;
}
