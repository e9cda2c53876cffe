/* What is behind a saep_data. */
#ifndef SAEP_RUN_SOURCE_H
#define SAEP_RUN_SOURCE_H

#include "io/load.h"

/* One of `path`, `raw` and `pixels` is set. Pictures wait for the use that decides their size. */
struct saep_data {
    char *path;
    struct raw raw; /* a table in memory, with its labels and weights */
    const uint8_t *pixels;
    size_t picture_count;
    struct shape shape;
    struct column labels, weights; /* for `path` and `pixels`; no rows: none */
    bool has_values;               /* the labels are for regression, however few they are */
    uint32_t *groups;
    size_t grouped_rows;
    const saep_data *validation, *teacher;
};

#endif
