/* Decides whether each column of delimited text has a decimal point or a decimal comma.
 *
 * Only a cell such as 1,234 depends on that. In training data the whole file decides, so a column
 * is kept as text while it is in doubt. For a model's input the cell and the model alone decide,
 * and a file that shows them to be wrong is refused. */
#ifndef SAEP_IO_TABLES_DECIMAL_MARKS_H
#define SAEP_IO_TABLES_DECIMAL_MARKS_H

#include "io/tables/batch.h"
#include "io/tables/reader.h"

struct decimal_marks {
    struct table_reader *reader;
    const struct batch *batch;
    struct mark_evidence *columns;
    unsigned char *watched; /* per column: the marks that are still news */
    size_t counted;         /* records of the batch */
    bool begun;
};

/* Once the columns and the batch are prepared. Free the marks after a failure too. */
saep_status decimal_marks_start(struct decimal_marks *marks, struct table_reader *reader,
                                const struct batch *batch, saep_error *error);

/* Before a batch is parsed. The first records settle most columns, which spares parsing twice. */
void decimal_marks_preview(struct decimal_marks *marks);

/* Once a batch is parsed, and before it is stored. */
saep_status decimal_marks_review(struct decimal_marks *marks, saep_error *error);

/* After the last. */
void decimal_marks_finish(struct decimal_marks *marks);
void decimal_marks_free(struct decimal_marks *marks);

#endif
