#include "run.h"

void PREDICT(const unsigned char *pixels, float *out, float *work) {
    for (size_t i = 0; i < (size_t)MODEL_HEIGHT * MODEL_WIDTH * MODEL_CHANNELS; i++)
        work[i] = (float)pixels[i] * (1.0f / 255.0f);
#ifdef GIVES_RANGES
    start_ranges(RANGE_TERMS, work, work + RANGES_AT, MODEL_TARGETS);
#endif
    run(work, out);
    LINK(out);
#ifdef GIVES_RANGES
    finish_ranges(RANGES, out, work + RANGES_AT);
#endif
}

void model_predict(const unsigned char *pixels, float *out) {
    float work[MODEL_WORK_FLOATS];
    model_predict_in(pixels, out, work);
}
