#pragma once

/* `wanted` has the least and the most for each output. NaN fails. */
static int agrees(const float *out, const float *wanted) {
    for (size_t k = 0; k < MODEL_OUTPUTS; k++)
        if (!(out[k] >= wanted[2 * k] && out[k] <= wanted[2 * k + 1]))
            return 0;
    return 1;
}
