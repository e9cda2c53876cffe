#include "cursor.h"

/* the activation, which is a ReLU or none; two places; their height, width and channels */
static void add(struct cursor *at, const float *work, float *out) {
    const word *step = at->step;
    for (size_t i = 0; i < (size_t)step[3] * step[4] * step[5]; i++) {
        const float sum = work[step[1] + i] + work[step[2] + i];
        out[i] = step[0] == APPLY_RELU && sum < 0.0f ? 0.0f : sum;
    }
    at->step += 6;
}
