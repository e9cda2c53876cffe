#include "cursor.h"
#include "sort.h"
#include "stretches.h"

/* A feature is an octile, 9 for the mean or 10 for the mean deviation; whether it is less the mean;
 * whether it is clamped; its stretch's place and level; its channel; whether it reads changes; and
 * its source: 4, 1, 2, 8, 3, 12, 1 and 1 bits. */
static float statistic_of(uint32_t feature, const float *signal, size_t length, size_t channels,
                          float *values) {
    const uint32_t statistic = feature & 15u;
    size_t count, t = stretch(length, feature >> 15 & 7u, feature >> 7 & 255u, &count);
    float mean = 0.0f, deviation = 0.0f;
    signal += (feature >> 18 & 4095u) % channels;
    for (size_t i = 0; i < count; i++, t++)
        mean += values[i] = feature >> 30 & 1u ? signal[(t + 1 < length ? t + 1 : t) * channels] -
                                                     signal[t * channels]
                                               : signal[t * channels];
    mean /= (float)count;
    for (size_t i = 0; statistic > 9u && i < count; i++)
        deviation += values[i] > mean ? values[i] - mean : mean - values[i];
    if (statistic >= 9u)
        return statistic == 9u ? mean : deviation / (float)count;
    sort(values, count);
    return values[(statistic * (count - 1) + 4) / 8] - (feature & 16u ? mean : 0.0f);
}

/* units; two sources' places, lengths, widths and channels */
static void quantiles(struct cursor *at, float *work, float *out) {
    for (size_t unit = 0; unit < at->step[0]; unit++, at->bias += 2) {
        const uint32_t feature = TREES[at->split++];
        const word *source = at->step + (feature >> 31 ? 5 : 1);
        const float raw = statistic_of(feature, work + source[0], source[1],
                                       (size_t)source[2] * source[3], work + SCRATCH_AT);
        const float value = (raw - BIAS(at->bias[0])) * BIAS(at->bias[1]);
        out[unit] = !(feature & 32u) ? value : value > 3.0f ? 3.0f : value < -3.0f ? -3.0f : value;
    }
    at->step += 9;
}
