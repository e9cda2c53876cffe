/* The rows of a sparse matrix, which a reader has put into one column. */
#include "data/table/kinds.h"

static saep_status recognise(const struct kind_source *source, struct inferred *inferred,
                             bool *found, saep_error *error) {
    (void)inferred, (void)error;
    *found = source->column->sparse;
    return SAEP_OK;
}

const struct kind_reader SPARSE_READER = {recognise, NULL, NULL};
