/* Augmenting a signal, or a sound's spectrogram. */
#ifndef SAEP_TRAIN_WARP_H
#define SAEP_TRAIN_WARP_H

#include "base/random.h"
#include "data/schema.h"

/* The deviations at a strength of 1. The last three are a spectrogram's. */
static const double WARP_SHIFT = 0.02, WARP_STRETCH = 0.04, WARP_BEND = 0.015, WARP_WAVE = 0.01,
                    WARP_GAIN = 0.05, WARP_LOUDNESS = 0.1, WARP_TILT = 0.1, WARP_MASKED = 0.07;

static inline bool warp_has_bands(struct shape shape) {
    return shape.width > 1 && shape.channels == 1;
}

/* Shifts, stretches and bends its time, and changes its gain. At a `strength` of 1 the time moves
 * by about 2.5% and the gain by 5%. A spectrogram is also tilted, and loses some bands and frames.
 */
void warp_signal(struct shape shape, const float *signal, float strength, struct random *random,
                 float *out);

#endif
