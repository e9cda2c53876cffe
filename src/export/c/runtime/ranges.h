#pragma once
#include "exponential.h"

#define GIVES_RANGES

/* `terms` has, for each term: its target, its feature, the missing value's position, its number of
 * values, the step between them, and the values. `ends` has two places for each target. */
static void start_ranges(const float *terms, const float *positions, float *ends, size_t targets) {
    for (size_t i = 0; i < 2 * targets; i++)
        ends[i] = 0.0f;
    for (; terms[0] >= 0.0f; terms += 5 + (size_t)terms[3]) {
        const float position = positions[(size_t)terms[1]], *values = terms + 5;
        const float place = position > terms[2] - 0.5f ? terms[3] - 1.0f : position * terms[4];
        const size_t index = (size_t)place;
        float *sum = ends + 2 * (size_t)terms[0];
        *sum += values[index];
        if (place > (float)index)
            *sum += (place - (float)index) * (values[index + 1] - values[index]);
    }
}

/* `range` has, for each end: its place in `ends`, its output, its bound, the least and the most,
 * the number of knots, and each knot with its value. High ends come first, as the low ones' places
 * hold the sums until then. */
static void finish_ranges(const float *range, const float *out, float *ends) {
    for (; range[0] >= 0.0f; range += 6 + 2 * (size_t)range[5]) {
        const size_t place = (size_t)range[0];
        const float value = out[(size_t)range[1]], *knots = range + 6;
        float sum = ends[place - place % 2] + knots[1];
        for (size_t i = 1; i < (size_t)range[5]; i++, knots += 2) {
            const float part = (value - knots[0]) / (knots[2] - knots[0]);
            sum += (part < 0.0f ? 0.0f : part > 1.0f ? 1.0f : part) * (knots[3] - knots[1]);
        }
        const float end =
            value + range[2] * (sum < 0.0f ? exponential(sum) : 1.0f / exponential(-sum));
        ends[place] = end < range[3] ? range[3] : end > range[4] ? range[4] : end;
    }
}
