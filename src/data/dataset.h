/* Rows in a schema's terms. Large arrays may be borrowed from the raw table or pictures. */
#ifndef SAEP_DATA_DATASET_H
#define SAEP_DATA_DATASET_H

#include "data/schema.h"
#include "data/targets.h"

#include <math.h>

/* The levels of an input that is passed as text, and then the other texts that its cells have. */
struct texts {
    const char **items;
    size_t count;
};

struct dataset {
    size_t rows;
    /* Tables: columns[input][row] is a finite number, a date as days since 1970, or an index
     * into its texts; NaN is missing. Numbers, dates and the targets'
     * values are less their origins. */
    const float **columns;
    const uint8_t *pixels;  /* pictures: [rows][height][width][channels] */
    const float *samples;   /* signals: [rows][length][channels]; NaN is missing */
    struct targets targets; /* no labels and no values: the data came without targets */
    const uint32_t *groups; /* optional: rows of one group stay in one fold */
    const double *times;    /* optional: the latest rows are held out */
    void **owned;           /* what dataset_free releases */
    size_t owned_count, owned_capacity;
    const uint32_t *source_rows; /* where rows were left out: each one's place in the raw data */
    const struct texts *texts;   /* tables: per input */
    const float **statistics;    /* in a search: [a statistic's column][row] */
    size_t statistic_count;
};

static inline const char *dataset_text(const struct dataset *dataset, int input, size_t row) {
    const float index = dataset->columns[input][row];
    return isnan(index) ? "" : dataset->texts[input].items[(size_t)index];
}

/* A cell as a number or a level; NaN for a text that is no level. */
static inline float cell_value(const struct input *input, float cell) {
    return input_passing(input) == PASSED_AS_TEXT && cell >= (float)input->level_count ? NAN : cell;
}

/* The same rows, owning none of them. */
static inline struct dataset dataset_borrow(const struct dataset *dataset) {
    struct dataset view = *dataset;
    view.owned = NULL;
    view.owned_count = view.owned_capacity = 0;
    return view;
}

/* Zeroed memory that lives as long as the data set; NULL on failure. */
void *dataset_allocate(struct dataset *dataset, size_t count, size_t size);

/* Places, NULL at first, for `count` allocations that the data set is to free: threads can fill
 * them at once. Valid until the next call on the data set; NULL on failure. */
void **dataset_adopt(struct dataset *dataset, size_t count);

/* A copy of the rows of `first`, then those of `second`; both are under `schema` and have targets.
 * Groups and times are kept only if both have them. */
saep_status dataset_join(const struct dataset *first, const struct dataset *second,
                         const struct schema *schema, struct dataset *joined, saep_error *error);
void dataset_free(struct dataset *dataset);

#endif
