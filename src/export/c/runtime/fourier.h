#pragma once

/* cos(2 pi k / size), from a quarter of a turn. */
static float cosine(size_t k, size_t size) {
    const size_t quarter = sizeof COSINES / sizeof *COSINES - 1;
    size_t at = k * (4 * quarter / size);
    at = at > 2 * quarter ? 4 * quarter - at : at;
    return at > quarter ? -COSINES[2 * quarter - at] : COSINES[at];
}

/* From a frame to the powers of its size / 2 + 1 bins under a Hann window, in 2 * size floats. */
static void power_spectrum(float *real, size_t size) {
    float *imaginary = real + size;
    for (size_t i = 0; i < size; i++) {
        real[i] *= 0.5f - 0.5f * cosine(i, size);
        imaginary[i] = 0.0f;
    }
    for (size_t half = size / 2, step = 1; half; half /= 2, step *= 2)
        for (size_t k = 0; k < half; k++) {
            const float c = cosine(k * step, size), s = cosine(k * step + size / 4, size);
            for (size_t a = k, b = k + half; a < size; a += 2 * half, b += 2 * half) {
                const float x = real[a] - real[b], y = imaginary[a] - imaginary[b];
                real[a] += real[b];
                imaginary[a] += imaginary[b];
                real[b] = x * c - y * s;
                imaginary[b] = x * s + y * c;
            }
        }
    for (size_t i = 0; i < size; i++)
        imaginary[i] = real[i] * real[i] + imaginary[i] * imaginary[i];
    for (size_t bin = 0, place = 0; bin <= size / 2; bin++) { /* its bits, reversed */
        real[bin] = imaginary[place];
        for (size_t bit = size / 2; bit && !((place ^= bit) & bit);)
            bit /= 2;
    }
}
