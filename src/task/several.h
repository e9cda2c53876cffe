/* One of several targets, as if it were the only one. */
#ifndef SAEP_TASK_SEVERAL_H
#define SAEP_TASK_SEVERAL_H

#include "task/metrics.h"

/* Without its gaps. */
struct one_target {
    struct targets targets;
    float *predictions; /* [its rows][its outputs], if any were given */
    void *memory;
};

/* False without memory. Free it either way. */
bool one_target_create(const struct targets *all, int index, const struct predictions *predictions,
                       struct one_target *one);
void one_target_free(struct one_target *one);

#endif
