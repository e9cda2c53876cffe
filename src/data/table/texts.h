/* The texts that a data set keeps of a column, for the statistics that hash them. */
#ifndef SAEP_DATA_TABLE_TEXTS_H
#define SAEP_DATA_TABLE_TEXTS_H

#include "data/cells/words.h"
#include "data/dataset.h"

/* The input's levels, and then each of the words whose meanings[word] is NaN, which becomes its
 * index. Free `items`, which holds them all. False if memory runs out. */
bool texts_gather(const struct input *input, const struct words *words, float *meanings,
                  struct texts *texts);

/* Exports are given a level as it is spelled, and hash that. So a category is marked `verbatim` if
 * respelling would change one of its levels. */
saep_status texts_note_spelling(struct input *input, saep_error *error);

#endif
