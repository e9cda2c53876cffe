#pragma once
#include "fixed_calls.h"

void model_stream_start(model_stream *stream) {
    stream->count = stream->skipped = 0;
}

/* A whole window stays until the next sample comes. */
static APART int window_is_whole(model_stream *stream, const int16_t *sample) {
    const size_t step = (size_t)MODEL_STRIDE * MODEL_CHANNELS;
    volatile int16_t *samples = stream->samples; /* or a loop may become a call of memmove */
    if (stream->count == MODEL_INPUTS) {
        for (stream->count = 0; stream->count + step < MODEL_INPUTS; stream->count++)
            samples[stream->count] = samples[stream->count + step];
        stream->skipped = stream->count + step - MODEL_INPUTS;
    }
    if (stream->skipped) {
        stream->skipped -= MODEL_CHANNELS;
        return 0;
    }
    for (size_t k = 0; k < MODEL_CHANNELS; k++)
        samples[stream->count++] = sample[k];
    return stream->count == MODEL_INPUTS;
}

int model_stream_push_int16(model_stream *stream, const int16_t *sample, int16_t *out) {
    if (!window_is_whole(stream, sample))
        return 0;
    model_predict_int16(stream->samples, out);
    return 1;
}

int model_stream_push(model_stream *stream, const float *sample, float *out) {
    int16_t encoded[MODEL_CHANNELS];
    encode_floats(sample, encoded);
    if (!window_is_whole(stream, encoded))
        return 0;
    predict_window(stream->samples, NULL, out);
    return 1;
}
