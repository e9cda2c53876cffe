#pragma once
#include "fixed_calls.h"

void model_encode(const int32_t *numbers, int bits, const char *const *categories, int16_t *in) {
    struct tape at;
    start_encoding(&at);
    encode_row(&at, MODEL_INPUTS, numbers, bits, categories, in);
}

void model_predict(const float *numbers, const char *const *categories, float *out) {
    BORROW(int16_t, in, MODEL_INPUTS);
    model_encode((const int32_t *)(const void *)numbers, FLOATS, categories, in);
    predict_floats(in, NULL, out);
    GIVE_BACK(in);
}
