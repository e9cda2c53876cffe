/* From a column's exact values to floats: choosing an origin, and what a percent sign means. */
#ifndef SAEP_DATA_TABLE_CONVERSION_H
#define SAEP_DATA_TABLE_CONVERSION_H

#include "data/table/profile.h"

/* For a column of numbers. A target's predictions lie between its values, so it may need an origin
 * even if those are all floats. */
struct conversion conversion_choose(const struct column *column, struct selection rows,
                                    bool target);

/* A whole day, or 0. */
double conversion_date_origin(const struct column *column, struct selection rows, bool day_first);

/* As word_number and cell_number, less the origin. True and False are 1 and 0. */
double convert_word(const struct column *column, const char *word, struct conversion conversion);
double convert_cell(const struct column *column, size_t row, struct conversion conversion);

#endif
