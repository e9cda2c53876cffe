#include "exponential.h"

static void softmax(float *out) {
    float largest = out[0], sum = 0.0f;
    for (size_t k = 1; k < MODEL_OUTPUTS; k++)
        largest = out[k] > largest ? out[k] : largest;
    for (size_t k = 0; k < MODEL_OUTPUTS; k++)
        sum += out[k] = exponential(out[k] - largest);
    for (size_t k = 0; k < MODEL_OUTPUTS; k++)
        out[k] /= sum;
}
