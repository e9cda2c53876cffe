/* --monotone, from its text to the inputs. */
#ifndef SAEP_DATA_TABLE_MONOTONE_H
#define SAEP_DATA_TABLE_MONOTONE_H

#include "data/table/names.h"

/* Fills directions[column] with 1 or -1 for those that the list names. */
saep_status monotone_parse(struct name_index *index, const char *list, const struct schema *schema,
                           int8_t *directions, saep_error *error);

#endif
