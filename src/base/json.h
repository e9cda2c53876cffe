/* Building JSON. Each call takes over its arguments, accepts NULL for them and passes a failed
 * allocation on as NULL, so that a document is checked once, at its end. */
#ifndef SAEP_BASE_JSON_H
#define SAEP_BASE_JSON_H

#include <jansson.h>
#include <math.h>

static inline json_t *object_with(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static inline json_t *array_with(json_t *array, json_t *value) {
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static inline json_t *number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

#endif
