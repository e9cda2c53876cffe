/* Finds a spreadsheet's totals, subtotals and means by their arithmetic. */
#ifndef SAEP_IO_TABLES_TOTALS_H
#define SAEP_IO_TABLES_TOTALS_H

#include "base/run.h"
#include "data/table/table.h"

/* Removes such rows, as they are no examples, and says so. */
saep_status totals_drop(struct table *table, struct run *run, saep_error *error);

#endif
