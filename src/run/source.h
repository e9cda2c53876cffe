/* What is behind a saep_data. */
#ifndef SAEP_RUN_SOURCE_H
#define SAEP_RUN_SOURCE_H

#include "io/load.h"

/* One of `path`, `raw`, `pixels` and `samples` is set. The last two wait for the use that decides
 * their size. */
struct saep_data {
    char *path;
    struct raw raw; /* a table in memory, with its labels and weights */
    const uint8_t *pixels;
    const float *samples;
    const size_t *lengths;
    size_t count;
    struct shape shape;            /* of signals, only the channels */
    struct column labels, weights; /* unless `raw` has them; no rows: none */
    bool has_values;               /* the labels are for regression, however few they are */
    uint32_t *groups;
    size_t grouped_rows;
    const saep_data *validation, *teacher;
};

#endif
