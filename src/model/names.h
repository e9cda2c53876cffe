/* Names come from the user's files and folders, so they may be any bytes but 0. */
#ifndef SAEP_MODEL_NAMES_H
#define SAEP_MODEL_NAMES_H

#include "base/buffer.h"
#include "base/json.h"

/* The length of the well-formed UTF-8 character that `name` begins with, or 0. */
int name_character_bytes(const char *name);

/* As much of the name as fits, with _ for each control character and each byte that is not UTF-8.
 */
void name_copy_plain(char *to, size_t size, const char *name);

/* Adds the name as UTF-8, reading each byte that is not as Latin-1. */
void name_add_readable(struct buffer *buffer, const char *name);

/* The same as a new string of JSON; null for NULL. */
json_t *name_json(const char *name);

#endif
