#include "data/signals/fourier.h"

#include "base/maths.h"

void fourier_cosines(size_t size, float *cosines) {
    for (size_t k = 0; k < size; k++)
        cosines[k] = (float)maths_cos(2 * PI * (double)k / (double)size);
}

/* By decimation in frequency, which leaves the bins in the order of their reversed bits. */
void fourier_power(const float *cosines, size_t size, float *work) {
    float *real = work, *imaginary = work + size;
    for (size_t i = 0; i < size; i++) {
        real[i] *= 0.5F - 0.5F * cosines[i];
        imaginary[i] = 0;
    }
    for (size_t half = size / 2, step = 1; half; half /= 2, step *= 2)
        for (size_t k = 0; k < half; k++) {
            const float cosine = cosines[k * step], sine = cosines[k * step + size / 4];
            for (size_t a = k, b = k + half; a < size; a += 2 * half, b += 2 * half) {
                const float x = real[a] - real[b], y = imaginary[a] - imaginary[b];
                real[a] += real[b];
                imaginary[a] += imaginary[b];
                real[b] = x * cosine - y * sine;
                imaginary[b] = x * sine + y * cosine;
            }
        }
    for (size_t i = 0; i < size; i++)
        imaginary[i] = real[i] * real[i] + imaginary[i] * imaginary[i];
    for (size_t bin = 0, place = 0; bin <= size / 2; bin++) {
        real[bin] = imaginary[place];
        for (size_t bit = size / 2; bit && !((place ^= bit) & bit);)
            bit /= 2;
    }
}
