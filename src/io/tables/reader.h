/* Reads a table in any format, some rows at a time. A format is a `next` function that its `open`
 * function installs, and a row in table_reader.c. */
#ifndef SAEP_IO_TABLES_READER_H
#define SAEP_IO_TABLES_READER_H

#include "base/run.h"
#include "data/table/table.h"
#include "io/bytes/stream.h"
#include "io/settings.h"

enum { BATCH_CELLS = 1 << 20 }; /* about what one step reads */

struct table_reader {
    /* Set by the caller, the rest being zero. */
    struct stream *stream;
    const struct read_settings *settings;
    struct run *run;
    bool labels;                    /* the file is a --labels file: all text, and no header */
    bool test;                      /* the test part is wanted, of a file that has two */
    const struct table *first_part; /* optional: the training part that this one goes with */

    struct table table;
    bool ended;
    bool two_parts;
    bool delimited;  /* so a header, if there is one, looks like any other row */
    double fraction; /* of the rows so far; not above 0 where unknown */

    /* Set by the format. `close` is also called after a failure to open. */
    saep_status (*next)(struct table_reader *reader, saep_error *error);
    void (*close)(void *state);
    void *state;
};

/* Gives the table its columns, and no rows yet. Close the reader after a failure too. */
saep_status table_reader_open(struct table_reader *reader, saep_error *error);

/* Appends some rows, perhaps none, or sets `ended`. */
saep_status table_reader_next(struct table_reader *reader, saep_error *error);

/* Appends all the rest, within the memory limit. */
saep_status table_reader_finish(struct table_reader *reader, saep_error *error);
void table_reader_close(struct table_reader *reader); /* frees the table, but not the stream */

/* For formats, once they have set the names: settles those, and how each column is stored. */
saep_status table_reader_prepare(struct table_reader *reader, saep_error *error);

/* Refuses so many rows, whose cells take `bytes`, if they would not fit in memory. */
saep_status table_check_memory(double rows, double bytes, saep_error *error);

/* Removes the rows whose flag is not 0. */
saep_status table_drop_rows(struct table *table, const unsigned char *flags, saep_error *error);

/* The formats. */
saep_status delimited_open(struct table_reader *reader, saep_error *error);
saep_status npy_table_open(struct table_reader *reader, saep_error *error);
bool npz_recognise(const unsigned char *head, size_t length);
saep_status npz_open(struct table_reader *reader, saep_error *error);
bool libsvm_recognise(const unsigned char *head, size_t length);
saep_status libsvm_open(struct table_reader *reader, saep_error *error);
bool arff_recognise(const unsigned char *head, size_t length);
saep_status arff_open(struct table_reader *reader, saep_error *error);
bool workbook_recognise(const unsigned char *head, size_t length);
saep_status workbook_open(struct table_reader *reader, saep_error *error);

/* For a spreadsheet's rows, written out as CSV without their empty last cells. Takes the text. */
saep_status delimited_open_sheet(struct table_reader *reader, struct buffer *rows,
                                 saep_error *error);

#endif
