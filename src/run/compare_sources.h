/* Naming and reading the data of a comparison. */
#ifndef SAEP_RUN_COMPARE_SOURCES_H
#define SAEP_RUN_COMPARE_SOURCES_H

#include "run/handles.h"
#include "study/study.h"

struct sources {
    struct study_source *items;
    size_t count;
    struct source *readings; /* what the items point into */
    struct words targets;
};

/* `names` as in saep_study_create. Call sources_free after a failure too. */
saep_status sources_read(const saep_data *const *data, const char *const *names, size_t count,
                         const saep_options *options, struct run *run, struct sources *all,
                         saep_error *error);
void sources_free(struct sources *all);

#endif
