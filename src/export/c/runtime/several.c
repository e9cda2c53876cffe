#include "probabilities.h"

static void several(float *out) {
    const float *const end = out + MODEL_OUTPUTS;
    for (const float *target = TARGETS; out < end; target += 5) {
        const size_t classes = (size_t)target[0];
        const float value = target[1] + target[2] * *out;
        if (classes)
            probabilities(out, classes);
        else
            *out = value < target[3] ? target[3] : value > target[4] ? target[4] : value;
        out += classes ? classes : 1;
    }
}
