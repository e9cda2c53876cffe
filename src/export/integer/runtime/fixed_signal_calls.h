#pragma once
#include "fixed_calls.h"

void model_encode(const int32_t *sample, int bits, int16_t *in) {
    struct tape at;
    start_encoding(&at);
    encode_sample(&at, MODEL_CHANNELS, sample, bits, in);
}

void model_fill_gaps(int16_t *in) {
    fill_gaps(in, MODEL_LENGTH, MODEL_CHANNELS);
}

static void encode_floats(const float *sample, int16_t *in) {
    model_encode((const int32_t *)(const void *)sample, FLOATS, in);
}

static APART void predict_window(const int16_t *encoded, const float *samples, float *out) {
    BORROW(int16_t, in, MODEL_INPUTS);
    for (size_t i = 0; i < MODEL_INPUTS; i++)
        if (encoded)
            in[i] = encoded[i];
        else if (i % MODEL_CHANNELS == 0)
            encode_floats(samples + i, in + i);
    model_fill_gaps(in);
    predict_floats(in, NULL, out);
    GIVE_BACK(in);
}

void model_predict(const float *samples, float *out) {
    predict_window(NULL, samples, out);
}
