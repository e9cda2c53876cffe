/* Fitting a table's features, and encoding its rows with them. */
#ifndef SAEP_DATA_FEATURES_ENCODING_H
#define SAEP_DATA_FEATURES_ENCODING_H

#include "base/run.h"
#include "data/features/features.h"
#include "data/splits.h"

struct encoding {
    struct features features;
    int *slots;         /* per feature */
    int8_t *directions; /* per feature, as its input's `monotone`; NULL if none has any */
    float *positions;   /* [the data set's rows][features] */
    float *slot_values, *slot_shares;
    size_t slot_count;
};

/* Where later rows are to be predicted, the first features are the time's. Beyond the training
 * rows one stays level, and the other goes on along a line for as long again. */
enum { FEATURE_LEVEL, FEATURE_TREND, FEATURE_MONTH /* if the time is a date */ };

struct encoding_plan {
    size_t max_bytes; /* of the model, which leaves room for fewer knots; or 0 */
    /* Optional: only the `most_columns` with the most evidence[input] are read, and of those, if
     * `screened`, only the ones that stand out from chance. */
    const double *evidence;
    size_t most_columns;
    bool screened;
    bool timed;
    size_t time_input;
};

struct encoding_source {
    const struct schema *schema;
    const struct dataset *dataset;
    struct rows rows; /* that the features are fitted on */
    struct encoding_plan plan;
    const struct features *features; /* optional: these, in place of fitting any */
    /* Optional: the data set's statistics, without knots. Their tables replace those of `features`.
     */
    const struct features *statistics;
};

/* Free it even if this fails. */
saep_status encoding_create(struct run *run, const struct encoding_source *source,
                            struct encoding *encoding, saep_error *error);
void encoding_free(struct encoding *encoding);

#endif
