#include "train/warp.h"

/* Evenly, with a deviation of 1. */
static double draw(struct random *random) {
    return 3.4641 * (random_uniform(random) - 0.5);
}

/* As SpecAugment (Park et al. 2019). A gain is a shift of the logarithms. */
static void vary_bands(struct shape shape, double strength, struct random *random, float *out) {
    const double level = strength * WARP_LOUDNESS * draw(random),
                 tilt = strength * WARP_TILT * draw(random);
    const int sides[] = {shape.height, shape.width};
    uint32_t first[2], count[2];
    for (int axis = 0; axis < 2; axis++) {
        count[axis] =
            (uint32_t)(MIN(strength * WARP_MASKED, 1) * sides[axis] * random_uniform(random));
        first[axis] = random_below(random, (uint32_t)sides[axis] - count[axis] + 1);
    }
    for (uint32_t frame = 0; frame < (uint32_t)shape.height; frame++)
        for (uint32_t band = 0; band < (uint32_t)shape.width; band++, out++)
            *out = frame - first[0] < count[0] || band - first[1] < count[1]
                       ? 0
                       : *out + (float)(level + tilt * ((double)band / shape.width - 0.5));
}

void warp_signal(struct shape shape, const float *signal, float strength, struct random *random,
                 float *out) {
    const size_t length = (size_t)shape.height, channels = shape_size(shape) / length;
    const double shift = WARP_SHIFT * draw(random), stretch = WARP_STRETCH * draw(random);
    const double bend = WARP_BEND * draw(random), wave = WARP_WAVE * draw(random);
    const bool bands = warp_has_bands(shape);
    const float gain = bands ? 1 : 1 + strength * (float)(WARP_GAIN * draw(random));
    const double last = (double)length - 1;
    for (size_t t = 0; t < length; t++) {
        const double at = (double)t / MAX(last, 1), arch = 4 * at * (1 - at);
        const double moved =
            at + strength * (shift + stretch * (at - 0.5) + arch * (bend + wave * 5 * (0.5 - at)));
        const double place = CLAMP(moved, 0, 1) * last;
        const float *low = signal + (size_t)place * channels;
        const float *high = signal + MIN((size_t)place + 1, length - 1) * channels;
        const float rest = (float)(place - (double)(size_t)place);
        for (size_t k = 0; k < channels; k++)
            out[t * channels + k] = gain * (low[k] + rest * (high[k] - low[k]));
    }
    if (bands)
        vary_bands(shape, strength, random, out);
}
