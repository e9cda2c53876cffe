#pragma once
#include "fourier.h"
#include "known.h"
#include "logarithm.h"

static float audible(float sample) {
    return !is_known(sample) ? 0.0f : sample > 1e10f ? 1e10f : sample < -1e10f ? -1e10f : sample;
}

/* The logarithms of mel bands, in frames that spread evenly over the sound. */
static void front_end(const float *samples, float *work) {
    const size_t bands = sizeof EDGES / sizeof *EDGES - 2;
    float *frame = work + SCRATCH_AT;
    size_t used = MODEL_LENGTH;
    while (used > FRAME &&
           !(audible(samples[used - 1]) > 0.0f || audible(samples[used - 1]) < 0.0f))
        used--;
    for (size_t f = 0; f < FRAMES; f++) {
        const float *start = samples + (uint32_t)f * (used - FRAME) / (FRAMES - 1);
        for (size_t i = 0; i < FRAME; i++)
            frame[i] = audible(start[i]);
        power_spectrum(frame, FRAME);
        for (size_t band = 0; band < bands; band++) {
            const int low = EDGES[band], peak = EDGES[band + 1], high = EDGES[band + 2];
            float power = 1e-6f;
            for (int bin = low + 1; bin < high; bin++)
                power += frame[bin] * (bin < peak ? (float)(bin - low) / (float)(peak - low)
                                                  : (float)(high - bin) / (float)(high - peak));
            work[f * bands + band] = (logarithm(power) - CENTRES[0]) / CENTRES[1];
        }
    }
}
