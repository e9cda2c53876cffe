#include "probabilities.h"

static void softmax(float *out) {
    probabilities(out, MODEL_OUTPUTS);
}
