#pragma once
#include "fixed.h"

/* 2^15 cos(2 pi k / size), from a quarter of a turn, less 1 so that it fits. */
static int32_t cosine(const ROM int16_t *cosines, size_t k, size_t size) {
    k = 2 * k > size ? size - k : k;
    return 4 * k > size ? -1 - (int32_t)cosines[size / 2 - k] : 1 + (int32_t)cosines[k];
}

static INLINE int32_t turned(int32_t value, int32_t by) {
    return (value >> 15) * by + ((value & 32767) * by >> 15);
}

/* From a frame of samples to its spectrum under a Hann window, in the order of reversed bits. The
 * sums are 2^14 / size times too large. */
static APART void transform(const ROM int16_t *cosines, int32_t *real, size_t size) {
    int32_t *imaginary = real + size;
    for (size_t i = 0; i < size; i++) {
        real[i] =
            turned(real[i] * (int32_t)(16384 / size), (32768 - cosine(cosines, i, size)) >> 1);
        imaginary[i] = 0;
    }
    for (size_t half = size / 2, step = 1; half; half /= 2, step *= 2)
        for (size_t k = 0; k < half; k++) {
            const int32_t c = cosine(cosines, k * step, size),
                          s = cosine(cosines, k * step + size / 4, size);
            for (size_t a = k, b = k + half; a < size; a += 2 * half, b += 2 * half) {
                const int32_t x = real[a] - real[b], y = imaginary[a] - imaginary[b];
                real[a] += real[b];
                imaginary[a] += imaginary[b];
                real[b] = turned(x, c) - turned(y, s);
                imaginary[b] = turned(x, s) + turned(y, c);
            }
        }
}

/* Over 1,024. */
static uint64_t power_at(const int32_t *real, size_t size, size_t bin) {
    size_t place = 0;
    for (size_t bit = 1; bit < size; bit *= 2)
        place = 2 * place + ((bin & bit) != 0);
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a frame is whole */
    return (uint64_t)((int64_t)real[place] * real[place] +
                      (int64_t)real[size + place] * real[size + place]) >>
           10;
}
