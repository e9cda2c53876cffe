#pragma once
#include "fixed_places.h"
#include "fixed_shift.h"
#include "sort.h"
#include "stretches.h"

/* With eight more fraction bits. */
static int32_t mean_of(int32_t sum, size_t count) {
    return sum / (int32_t)count * 256 + sum % (int32_t)count * 256 / (int32_t)count;
}

/* NOLINTBEGIN(clang-analyzer-core.NullDereference): a source is never NOWHERE */
static int32_t statistic_of(uint32_t feature, const int16_t *signal, size_t length, size_t channels,
                            int16_t *values) {
    const size_t statistic = (size_t)(feature & 15);
    size_t count, t = stretch(length, feature >> 15 & 7, feature >> 7 & 255, &count);
    int32_t sum = 0;
    signal += (size_t)(feature >> 18 & 4095) % channels;
    for (size_t i = 0; i < count; i++, t++)
        sum += values[i] =
            feature >> 30 & 1 ? saturated((int32_t)signal[(t + 1 < length ? t + 1 : t) * channels] -
                                          signal[t * channels])
                              : signal[t * channels];
    const int32_t mean = mean_of(sum, count), whole = (mean + 128) >> 8;
    sum = 0;
    for (size_t i = 0; statistic > 9 && i < count; i++)
        sum += values[i] > whole ? values[i] - whole : whole - values[i];
    if (statistic >= 9)
        return statistic == 9 ? mean : mean_of(sum, count);
    sort(values, count);
    return (int32_t)values[(size_t)(((uint32_t)statistic * (count - 1) + 4) / 8)] * 256 -
           (feature & 16 ? mean : 0);
}

/* NOLINTEND(clang-analyzer-core.NullDereference) */

/* Words: units, the limit and the place of a stretch; two sources' places, lengths and channels;
 * each feature and its centre. Halves: its ratio. Bytes: a shift that comes before that. */
static APART void run_quantiles(struct tape *at, int16_t *out) {
    const ROM int32_t *word = at->word, *own = word + 9;
    for (size_t unit = 0; unit < (size_t)word[0]; unit++, own += 2) {
        const ROM int32_t *source = word + (own[0] < 0 ? 6 : 3);
        const int32_t raw = statistic_of((uint32_t)own[0], source_at(at, source[0]),
                                         (size_t)source[1], (size_t)source[2], at->arena + word[2]);
        out[unit] = (int16_t)clamped(scaled(shifted(raw - own[1], *at->byte++), *at->half++),
                                     own[0] & 32 ? word[1] : FULL);
    }
    at->word = own;
}
