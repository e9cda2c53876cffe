/* Addresses, account numbers and secrets, which a model would carry to whoever gets the file. */
#ifndef SAEP_DATA_TABLE_PERSONAL_H
#define SAEP_DATA_TABLE_PERSONAL_H

#include "data/table/profile.h"

/* Whether the text surely holds one, whatever its column. */
bool text_is_personal(const char *text);

/* Whether most of a sample of the column's values have the form of one, or its name says so. */
saep_status column_is_personal(const struct column *column, struct selection rows, bool *personal,
                               saep_error *error);

#endif
