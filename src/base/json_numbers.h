/* Numbers and their arrays in JSON, where null stands for what is not finite. */
#ifndef SAEP_BASE_JSON_NUMBERS_H
#define SAEP_BASE_JSON_NUMBERS_H

#include "base/json.h"

static inline json_t *array_of_numbers(const double *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = array_with(array, number_or_null(values[i]));
    return array;
}

static inline json_t *array_of_integers(const int *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = array_with(array, json_integer(values[i]));
    return array;
}

static inline double number_or_nan(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* The side of a square array of arrays; 0 for anything else. */
static inline size_t square_size(const json_t *matrix) {
    const size_t size = json_array_size(matrix);
    for (size_t row = 0; row < size; row++)
        if (json_array_size(json_array_get(matrix, row)) != size)
            return 0;
    return size;
}

#endif
