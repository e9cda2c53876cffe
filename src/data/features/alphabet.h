/* What saep knows of scripts, which it needs only while fitting. */
#ifndef SAEP_DATA_FEATURES_ALPHABET_H
#define SAEP_DATA_FEATURES_ALPHABET_H

#include "data/features/hashing.h"

enum { BLOCK_CHARACTERS = 128, CHARACTER_BLOCKS = (LAST_CHARACTER + 1) / BLOCK_CHARACTERS };

/* Marks seen[CHARACTER_BLOCKS] with the blocks that the text has characters of. */
void alphabet_note(const char *text, bool *seen);

/* Of those blocks: letters are in lower case, and punctuation is blank. */
saep_status alphabet_create(const bool *seen, struct alphabet *alphabet, saep_error *error);

/* Runs of two letters or more. In a script without spaces, two characters count as one. */
size_t text_word_count(const char *text);

#endif
