/* Sparse rows in a table: a column for each index while those are few, and else one column whose
 * cells are the rows' entries, "3:0.5 17:1". */
#ifndef SAEP_IO_TABLES_SPARSE_H
#define SAEP_IO_TABLES_SPARSE_H

#include "base/run.h"
#include "data/schema.h"
#include "data/table/table.h"

#define SPARSE_COLUMN "features"
enum { WIDEST_DENSE = 2048, SPARSE_INDEX_LIMIT = 1 << 24 };

/* Whether new rows must give the one column, to go with this model or this training part. Either
 * may be NULL. */
bool sparse_is_expected(const struct schema *schema, const struct table *first_part);

/* After roles_prepare, which would undo it. */
void sparse_declare(struct column *column);

/* One row's entries, in any order. All zero is an empty row. */
struct sparse_row {
    struct sparse_entry *entries;
    size_t count, capacity;
    struct buffer text;
};

enum repeated_indexes { REPEATS_ADD_UP, LAST_REPEAT_COUNTS };

/* These are false if memory runs out. The second appends the row as a cell, and empties it. */
bool sparse_row_add(struct sparse_row *row, uint32_t index, double value);
bool sparse_row_store(struct sparse_row *row, enum repeated_indexes repeats, struct column *column);
void sparse_row_free(struct sparse_row *row);

/* Compressed sparse rows: row r has the entries from starts[r] up to starts[r + 1]. */
struct sparse_matrix {
    const int64_t *starts;
    const int32_t *indexes;
    const double *values;
    size_t rows, columns;
};

/* Starts a table for so many columns of a matrix: the one column if `wide`, or else unnamed ones.
 */
saep_status sparse_start_table(size_t columns, bool wide, struct table *table, saep_error *error);

/* Fills a table that was so started. Refuses a matrix whose arrays do not fit its shape. */
saep_status sparse_fill_table(const struct sparse_matrix *matrix, bool wide, struct run *run,
                              struct table *table, saep_error *error);

#endif
