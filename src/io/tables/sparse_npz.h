/* The NPZ file that SciPy's save_npz writes: one sparse matrix, as CSR, CSC or COO. */
#ifndef SAEP_IO_TABLES_SPARSE_NPZ_H
#define SAEP_IO_TABLES_SPARSE_NPZ_H

#include "io/bytes/collection.h"
#include "io/tables/reader.h"

/* The archive is listed to its end. */
bool sparse_npz_recognise(const struct collection *archive);

/* As a table format's `open` and `next`. */
saep_status sparse_npz_open(struct collection *archive, struct table_reader *reader,
                            saep_error *error);
saep_status sparse_npz_read(struct collection *archive, struct table_reader *reader,
                            saep_error *error);

#endif
