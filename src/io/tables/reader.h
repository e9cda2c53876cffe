/* Reads a table in any format, some rows at a time. */
#ifndef SAEP_IO_TABLES_READER_H
#define SAEP_IO_TABLES_READER_H

#include "data/table/table.h"
#include "io/bytes/text.h"
#include "io/settings.h"

/* Each is NAME_format, in a file of its own. The first that recognises a file reads it, and those
 * that are text come after the others. */
#define TABLE_FORMATS(ROW)                                                                         \
    ROW(npy)                                                                                       \
    ROW(npz)                                                                                       \
    ROW(parquet)                                                                                   \
    ROW(workbook)                                                                                  \
    ROW(json_lines)                                                                                \
    ROW(arff)                                                                                      \
    ROW(libsvm)                                                                                    \
    ROW(delimited)

/* About what one step reads: so many cells or, if they are long, so much text. */
enum { BATCH_CELLS = 1 << 20, BATCH_BYTES = 8 << 20 };

struct table_reader {
    /* Set by the caller, the rest being zero. */
    struct stream *stream; /* the reader closes it */
    const struct read_settings *settings;
    struct run *run;
    bool labels;                    /* the file is a --labels file: all text, and no header */
    bool test;                      /* the test part is wanted, of a file that has two */
    const struct table *first_part; /* optional: the training part that this one goes with */

    struct table table;
    bool ended;
    bool two_parts;
    bool sheet; /* the text is a spreadsheet's rows as CSV, without their empty last cells */
    const struct table_format *format;
    struct text text; /* for a format that is text */
    void *state;      /* the format's own, zeroed at first */
};

struct table_format {
    const char *extensions; /* by which it is found in a folder or an archive: ".a .b" */
    bool derived;           /* usually from another table, to which it then gives way */
    bool text;              /* so it is recognised and read once it is decoded */
    bool (*recognise)(struct span head); /* NULL: any text */
    size_t state_size;
    /* Starts the table, names its columns and calls table_reader_prepare. */
    saep_status (*open)(struct table_reader *reader, saep_error *error);
    /* One of these: appends some rows or sets `ended`; or appends a line's row, if it is one. */
    saep_status (*next)(struct table_reader *reader, saep_error *error);
    saep_status (*read_line)(struct table_reader *reader, struct span line, saep_error *error);
    /* Optional: the share read so far, or -1, where the stream's place does not tell it. */
    double (*fraction)(const struct table_reader *reader);
    void (*finish)(struct table_reader *reader); /* optional: after the last row */
    void (*close)(void *state);                  /* optional: also after a failure to open */
};

#define DECLARE_FORMAT(name) extern const struct table_format name##_format;
TABLE_FORMATS(DECLARE_FORMAT)
#undef DECLARE_FORMAT

/* The format that a file's name suggests, or NULL. */
const struct table_format *table_format_named(const char *name);

/* Gives the table its columns, and no rows yet. Close the reader after a failure too. */
saep_status table_reader_open(struct table_reader *reader, saep_error *error);
saep_status table_reader_open_as(struct table_reader *reader, const struct table_format *format,
                                 saep_error *error);

/* Appends some rows, perhaps none, or sets `ended`. */
saep_status table_reader_next(struct table_reader *reader, saep_error *error);

/* Appends all the rest, within the memory limit. */
saep_status table_reader_finish(struct table_reader *reader, saep_error *error);
void table_reader_close(struct table_reader *reader); /* frees the table too */

/* For formats, once they have set the names: settles those, and how each column is stored. */
saep_status table_reader_prepare(struct table_reader *reader, saep_error *error);

/* The column that the settings or the format name as the target, or NULL. */
saep_status table_find_target(struct table *table, const struct read_settings *settings,
                              struct column **target, saep_error *error);

/* Replaces `*unwanted` by a flag for each column: whether it is skipped or ignored, and so may hold
 * what no cell can. */
saep_status table_find_unwanted(const struct table *table, const struct read_settings *settings,
                                bool **unwanted, saep_error *error);

/* Refuses so many rows, whose cells take `bytes`, if they would not fit in memory. */
saep_status table_check_memory(double rows, double bytes, saep_error *error);

/* Removes the rows whose flag is not 0. */
saep_status table_drop_rows(struct table *table, const unsigned char *flags, saep_error *error);

#endif
