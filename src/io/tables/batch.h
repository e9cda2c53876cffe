/* Parses a batch of delimited records into a table's columns, on all threads. */
#ifndef SAEP_IO_TABLES_BATCH_H
#define SAEP_IO_TABLES_BATCH_H

#include "base/run.h"
#include "data/table/table.h"

struct batch {
    char separator;
    bool pad;             /* short records are filled up with missing values */
    struct span *records; /* each is followed by '\n'; one of length 0 is all missing */
    size_t count, capacity;
    size_t ragged; /* after SAEP_BAD_DATA: the first record with too few or too many fields */

    /* Scratch, kept from one batch to the next. */
    struct lane *lanes;
    struct span *cells;
    size_t cell_capacity;
};

/* Appends the records to the table. SAEP_BAD_DATA leaves the message to the caller. */
saep_status batch_parse(struct batch *batch, struct table *table, struct run *run,
                        saep_error *error);
void batch_free(struct batch *batch);

#endif
