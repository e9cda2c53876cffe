#pragma once

static void front_end(const unsigned char *pixels, float *work) {
    for (size_t i = 0; i < (size_t)MODEL_HEIGHT * MODEL_WIDTH * MODEL_CHANNELS; i++)
        work[i] = (float)pixels[i] * (1.0f / 255.0f);
}
