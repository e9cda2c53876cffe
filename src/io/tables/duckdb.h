/* A Parquet file's record batches from DuckDB's C library, which is loaded when one is read. */
#ifndef SAEP_IO_TABLES_DUCKDB_H
#define SAEP_IO_TABLES_DUCKDB_H

#include "io/tables/arrow.h"

/* `path` goes into SQL as it is, so it must not be a user's.
 * Release the stream after a failure too, if it has a `release`. */
saep_status duckdb_read_parquet(const char *path, struct ArrowArrayStream *stream,
                                saep_error *error);

#endif
