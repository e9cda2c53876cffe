#include "cursor.h"

/* the source's place, height, width and channels */
static void global_mean(struct cursor *at, const float *work, float *out) {
    const size_t points = (size_t)at->step[1] * at->step[2], channels = at->step[3];
    for (size_t k = 0; k < channels; k++) {
        float sum = 0.0f;
        for (size_t point = 0; point < points; point++)
            sum += work[at->step[0] + point * channels + k];
        out[k] = sum / (float)points;
    }
    at->step += 4;
}
