/* The one writer of text into CSV. */
#ifndef SAEP_REPORT_CSV_H
#define SAEP_REPORT_CSV_H

#include "base/status.h"

/* Whether a spreadsheet would run the text. */
bool csv_is_formula(const char *text);

/* As saep_csv_field. */
bool csv_write_field(const char *text, bool keep_formulas, saep_sink sink, void *user);

#endif
