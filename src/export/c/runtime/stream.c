void model_stream_start(model_stream *stream) {
    stream->count = stream->skipped = 0;
}

int model_stream_push(model_stream *stream, const float *sample, float *out) {
    const size_t size = (size_t)MODEL_LENGTH * MODEL_CHANNELS,
                 step = (size_t)MODEL_STRIDE * MODEL_CHANNELS;
    if (stream->skipped) {
        stream->skipped -= MODEL_CHANNELS;
        return 0;
    }
    for (size_t k = 0; k < MODEL_CHANNELS; k++)
        stream->samples[stream->count++] = sample[k];
    if (stream->count < size)
        return 0;
    model_predict_in(stream->samples, out, stream->work);
    for (stream->count = 0; stream->count + step < size; stream->count++)
        stream->samples[stream->count] = stream->samples[stream->count + step];
    stream->skipped = stream->count + step - size;
    return 1;
}
