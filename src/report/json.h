/* The one writer of JSON text. */
#ifndef SAEP_REPORT_JSON_H
#define SAEP_REPORT_JSON_H

#include "base/buffer.h"
#include "base/json_numbers.h"
#include "model/names.h"

/* Both release `value`, and count NULL as a failed allocation. */
void json_write(json_t *value, int indent, struct buffer *out);
saep_status answer_json(json_t *value, char **text, saep_error *error); /* for saep_free */

#endif
