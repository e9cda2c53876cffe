#include "bits.h"
#include "cursor.h"
#include "to_bits.h"

/* Halving the exponent comes within 4%, and each of Newton's steps doubles the digits. */
static float inverse_root(float x) {
    float guess = from_bits(0x5f3759dfu - (to_bits(x) >> 1));
    for (int steps = 0; steps < 3; steps++)
        guess *= 1.5f - 0.5f * x * guess * guess;
    return guess;
}

/* the source's place, height, width and channels */
static void direction(struct cursor *at, const float *work, float *out) {
    const float *in = work + at->step[0];
    const size_t channels = at->step[3];
    for (size_t points = (size_t)at->step[1] * at->step[2]; points > 0; points--) {
        float sum = 0.0f;
        for (size_t k = 0; k < channels; k++)
            sum += in[k] * in[k];
        const float factor = inverse_root(sum / (float)channels + 1e-12f);
        for (size_t k = 0; k < channels; k++)
            *out++ = *in++ * factor;
    }
    at->step += 4;
}
