#include "cursor.h"

/* two places; their height, width and channels */
static void add(struct cursor *at, const float *work, float *out) {
    for (size_t i = 0; i < (size_t)at->step[2] * at->step[3] * at->step[4]; i++)
        out[i] = work[at->step[0] + i] + work[at->step[1] + i];
    at->step += 5;
}
