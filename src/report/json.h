/* The one writer of JSON text. */
#ifndef SAEP_REPORT_JSON_H
#define SAEP_REPORT_JSON_H

#include "base/buffer.h"
#include "base/json_numbers.h"

/* Both release `value`, and count NULL as a failed allocation. */
void json_write(json_t *value, int indent, struct buffer *out);
saep_status answer_json(json_t *value, char **text, saep_error *error); /* for saep_free */

/* A user's name, which need not be UTF-8, as a new string; null for NULL. */
json_t *name_json(const char *name);

#endif
