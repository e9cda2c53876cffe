/* From a column's exact values to floats: choosing an origin, and what a percent sign means. */
#ifndef SAEP_DATA_TABLE_CONVERSION_H
#define SAEP_DATA_TABLE_CONVERSION_H

#include "data/table/survey.h"

/* Sets the conversion of an input that has its kind and its order of days. A target's predictions
 * lie between its values, so it may need an origin even if those are all floats. */
void conversion_choose(const struct column *column, struct selection rows, bool target,
                       struct input *input);

/* As word_number and cell_number, less the origin. True and False are 1 and 0. */
double convert_word(const struct column *column, size_t word, struct conversion conversion);
double convert_cell(const struct column *column, size_t row, struct conversion conversion);

/* For qsort. */
int doubles_ascending(const void *first, const void *second);

#endif
