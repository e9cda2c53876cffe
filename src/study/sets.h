/* The data sets of a study: each a whole source, or a pair of its classes. */
#ifndef SAEP_STUDY_SETS_H
#define SAEP_STUDY_SETS_H

#include "study/settings.h"

struct study_source {
    char *name;
    const struct schema *schema;
    const struct dataset *dataset; /* labelled rows */
};

/* What follows the colon where `item` is NAME:TEXT for this source; else NULL. */
const char *source_item(const struct study_source *source, const char *item);

struct study_set {
    char *name; /* valid UTF-8, and unlike the others */
    const struct study_source *source;
    bool is_pair;
    int classes[2]; /* of the source, ascending */
    size_t rows;
    uint64_t seed; /* fold f searches with seed + f */

    /* Once it was opened. */
    struct schema schema; /* borrows its texts */
    char *pair_classes[2];
    uint16_t *test_folds; /* per row */

    /* Only while it is open, since a pair's rows are copies. */
    const struct dataset *dataset;
    struct dataset pair_rows;
    struct split *splits;
    int split_count;
};

/* Values in a row. */
static inline double set_row_width(const struct study_set *set) {
    const struct schema *schema = set->source->schema;
    return (double)MAX(shape_size(schema_input_shape(schema)), schema->input_count);
}

struct study_sets {
    struct study_set *items;
    int count;
    size_t capacity;
};

/* Fills zeroed `sets`. Call sets_free after a failure too. */
saep_status sets_plan(const struct study_source *sources, size_t count,
                      const struct study_settings *settings, struct study_sets *sets,
                      saep_error *error);
void sets_free(struct study_sets *sets);

/* Gathers the rows and splits them into the settings' folds. */
saep_status set_open(struct study_set *set, const struct study_settings *settings,
                     saep_error *error);
void set_close(struct study_set *set);

#endif
