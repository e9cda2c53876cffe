/* The way in for all data: DATA -> raw table, pictures or signals -> schema and data set.
 * Outputs are zeroed first, and may be freed after a failure too. `run` may be NULL. */
#ifndef SAEP_IO_LOAD_H
#define SAEP_IO_LOAD_H

#include "base/run.h"
#include "data/dataset.h"
#include "data/table/table.h"
#include "io/settings.h"

struct pictures;
struct signals;
struct sparse_matrix;
struct ArrowSchema;
struct ArrowArray;
struct ArrowArrayStream;

/* A table, pictures or signals, owned (each from malloc); with none, the part is absent. */
struct raw {
    struct table *table;
    struct pictures *pictures;
    struct signals *signals;
    struct table *apart; /* no columns: the labels and weights of data that is no table */
    char *name;          /* for messages; may be NULL */
};

bool raw_present(const struct raw *raw);
size_t raw_rows(const struct raw *raw);
void raw_free(struct raw *raw);

/* Reads a file, a folder, an archive or "-", by its content. Either output may be NULL.
 * - Both: `test` is absent unless DATA has two parts.
 * - Only `first`: the training part, or the only one. Only `test`: the test part, or the only one.
 */
saep_status load_path(const char *path, const struct read_settings *settings, struct run *run,
                      struct raw *first, struct raw *test, saep_error *error);

/* From memory; everything is copied. values[rows][columns] are floats or doubles, of `size` bytes.
 * NaN is missing, and `names` may be NULL. */
saep_status load_matrix(const void *values, size_t size, size_t rows, size_t columns,
                        const char *const *names, struct raw *raw, saep_error *error);

/* As load_matrix if it is narrow, and else as one sparse column. */
saep_status load_sparse(const struct sparse_matrix *matrix, struct raw *raw, saep_error *error);

/* A struct array (a record batch), or any other array as a table of one column. Neither function
 * releases its arguments. */
saep_status load_arrow(const struct ArrowSchema *schema, const struct ArrowArray *array,
                       const struct read_settings *settings, struct raw *raw, saep_error *error);
saep_status load_arrow_stream(struct ArrowArrayStream *stream, const struct read_settings *settings,
                              struct raw *raw, saep_error *error);

/* Answers or weights given apart from the rows, one per row. Each takes over what `column` holds
 * and zeroes it, also on failure. Fill one with column_add_text or column_add_number (set as_text
 * first for labels), or pass the only column of another raw table. */
saep_status raw_set_labels(struct raw *raw, struct column *column, saep_error *error);
saep_status raw_set_weights(struct raw *raw, struct column *column, saep_error *error);

/* Appends the rows of `more` to `raw`: pooling two parts before raw_infer. `more` may lose them. */
saep_status raw_pool(struct raw *raw, const struct raw *more, saep_error *error);

/* For fitting: chooses the schema, says what was read, and gives the labelled rows. Data sets
 * borrow from `raw`, which must outlive them. */
saep_status raw_infer(const struct raw *raw, const struct roles *roles, struct run *run,
                      struct schema *schema, struct dataset *dataset, saep_error *error);

/* Rows in the terms of an existing schema. `roles` may be NULL; its target, classes, weight column
 * and date order apply. Training and validation rows are then put together by dataset_join. */
saep_status raw_encode(const struct raw *raw, const struct schema *schema,
                       const struct roles *roles, enum purpose purpose, struct run *run,
                       struct dataset *dataset, saep_error *error);

/* Reading for prediction, a block of rows at a time, in bounded memory. */
struct block_reader;

/* Valid until the next call. */
struct block {
    struct dataset dataset; /* no rows: the end */
    /* The roles' keep_columns, in their order (see column_text); for pictures from files, "file".
     */
    const struct column *const *kept;
    size_t kept_count;
    const bool *unreadable; /* optional, per row: a corrupt picture, already named in a warning */
};

/* `settings->schema` is required; it, the settings' texts and `run` must outlive the reader. Takes
 * the test part where there are two. The first block has `kept` even if it has no rows. Warnings
 * that count cells (unseen categories) come with the last, empty block. */
saep_status block_reader_open(const char *path, const struct read_settings *settings,
                              struct run *run, struct block_reader **reader, saep_error *error);
saep_status block_reader_next(struct block_reader *reader, const struct block **block,
                              saep_error *error);
void block_reader_close(struct block_reader *reader); /* takes NULL */
RELEASES_HANDLE(block_reader_close, struct block_reader)

#endif
