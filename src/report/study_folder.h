/* A study's results as a folder of files. */
#ifndef SAEP_REPORT_STUDY_FOLDER_H
#define SAEP_REPORT_STUDY_FOLDER_H

#include "base/run.h"
#include "study/results.h"

/* Creates the folder and fails as report_write would: for asking before long work. */
saep_status report_prepare(const char *folder, saep_error *error);

/* For results with at least one data set. `raw_csv` leaves names that a spreadsheet would run as
 * formulas as they are. */
saep_status report_write(const struct results *results, const char *folder, bool raw_csv,
                         struct run *run, saep_error *error);

#endif
