/* A model's history in few bytes: as JSON text it would take much of a 16 kB budget. */
#ifndef SAEP_MODEL_HISTORY_H
#define SAEP_MODEL_HISTORY_H

#include "base/buffer.h"

#include <jansson.h>

/* Reals keep six digits, except under the key "options"; the length does not depend on their
 * values. With `length_only` they are not worked out. A NULL history adds nothing. */
saep_status history_pack(const json_t *history, bool length_only, struct buffer *packed,
                         saep_error *error);

/* Always gives an object. */
saep_status history_unpack(const void *packed, size_t length, json_t **history, saep_error *error);

#endif
