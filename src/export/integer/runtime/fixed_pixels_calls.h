#pragma once
#include "fixed_calls.h"

void model_predict_uint8(const unsigned char *pixels, int16_t *out) {
    compute(NULL, pixels, out);
}

void model_predict(const unsigned char *pixels, float *out) {
    predict_floats(NULL, pixels, out);
}
