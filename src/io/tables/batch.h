/* Parses a batch of delimited records into a table's columns, on all threads. */
#ifndef SAEP_IO_TABLES_BATCH_H
#define SAEP_IO_TABLES_BATCH_H

#include "base/run.h"
#include "data/table/table.h"

enum { MARK_POINT = 1, MARK_COMMA = 2 };

struct batch {
    char separator;
    bool pad;             /* short records are filled up with missing values */
    struct span *records; /* each is followed by '\n'; one of length 0 is all missing */
    size_t count, capacity;
    const unsigned char *watched; /* per column: the decimal marks to look out for */
    size_t ragged; /* after SAEP_BAD_DATA: the first record with too few or too many fields */

    /* Scratch, kept from one batch to the next. */
    struct lane *lanes;
    struct span *cells;
    size_t cell_capacity;
};

/* Parses the records into the columns, past the table's rows. SAEP_BAD_DATA leaves the message to
 * the caller. */
saep_status batch_parse(struct batch *batch, struct table *table, struct run *run,
                        saep_error *error);

/* Whether a column's numbers had a mark that is still watched. */
bool batch_saw_watched_mark(const struct batch *batch, size_t width);

/* Makes the records rows of the table. They are parsed again if a column has changed its decimal
 * mark, or turned to text. */
saep_status batch_store(struct batch *batch, struct table *table, struct run *run,
                        saep_error *error);
void batch_free(struct batch *batch);

#endif
