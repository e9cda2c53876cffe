/* A JSON object in few bytes: as text, a model's history would take much of a 16 kB budget. */
#ifndef SAEP_MODEL_PACKED_JSON_H
#define SAEP_MODEL_PACKED_JSON_H

#include "base/buffer.h"

#include <jansson.h>

/* For texts, reals, counts and null, in arrays and objects. Reals keep six digits; the length does
 * not depend on their values, so with `length_only` they are not worked out. */
saep_status packed_json_write(json_t *object, bool length_only, struct buffer *packed,
                              saep_error *error);

/* Always gives an object. */
saep_status packed_json_read(const void *packed, size_t length, json_t **object, saep_error *error);

#endif
