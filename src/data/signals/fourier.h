/* The power spectrum of a frame under a Hann window. A size is a power of two, from 4. */
#ifndef SAEP_DATA_SIGNALS_FOURIER_H
#define SAEP_DATA_SIGNALS_FOURIER_H

#include <stddef.h>

enum { MOST_FRAME = 2048 };

/* cosines[k] = cos(2 pi k / size) */
void fourier_cosines(size_t size, float *cosines);
/* `work` has 2 * size floats and begins with the frame. It then begins with size / 2 + 1 powers. */
void fourier_power(const float *cosines, size_t size, float *work);

#endif
