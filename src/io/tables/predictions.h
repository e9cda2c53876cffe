/* Anyone's ensemble: a table of predictions for each member, and one of labels. */
#ifndef SAEP_IO_TABLES_PREDICTIONS_H
#define SAEP_IO_TABLES_PREDICTIONS_H

#include "io/load.h"
#include "prune/selector.h"

struct member_outputs {
    struct schema schema;   /* the task, and the classes or the values' conversion */
    struct dataset dataset; /* has the targets, and owns the members and their outputs */
    struct base_model *members;
    size_t count;
    enum score_kind scores;
};

static inline void member_outputs_free(struct member_outputs *outputs) {
    schema_free(&outputs->schema);
    dataset_free(&outputs->dataset);
}

/* A path, or a table in memory; the rest is zero, for the reader. */
struct prediction_source {
    const char *path;
    const struct table *table;
    struct raw raw;
    enum score_kind scores;
    saep_error failure;
};

struct prediction_files {
    struct prediction_source *sources; /* the members, then the labels */
    size_t count;                      /* of members */
    struct read_settings settings;
    bool has_values; /* the labels are for regression, however few they are */
    bool scores_given;
    enum score_kind scores;
    const struct member_outputs *like; /* for test rows: whose task and classes they share */
};

/* Into a zeroed result; free it after a failure too. */
saep_status predictions_read(const struct prediction_files *files, struct run *run,
                             struct member_outputs *result, saep_error *error);

#endif
