/* A study's results as tidy CSV. Unless `raw`, a data set's name that a spreadsheet would run as a
 * formula gets an apostrophe before it. */
#ifndef SAEP_REPORT_CSV_H
#define SAEP_REPORT_CSV_H

#include "base/buffer.h"
#include "base/run.h"
#include "study/results.h"

/* A row per data set, method, alpha and fold. */
void csv_write_results(const struct results *results, bool raw, struct buffer *out);

/* A row per row of each data set, with the fold that tested it. */
void csv_write_folds(const struct results *results, bool raw, struct buffer *out);

void csv_warn_of_formulas(const struct results *results, bool raw, struct run *run);

#endif
