#pragma once
#include "fixed_logarithm.h"
#include "fixed_places.h"
#include "fixed_power.h"

/* Words: units, channels, the source's place and points, the radius, and the logarithm that gives
 * 0. Halves: each unit's factor in 128ths and the logarithm of its bias; the ratio. */
static APART void run_prototypes(struct tape *at, int16_t *out) {
    const ROM int32_t *word = at->word;
    const int16_t *in = source_at(at, word[2]);
    for (const int16_t *end = out + word[3]; out < end; in += word[1]) {
        const ROM int8_t *weight = at->byte;
        const ROM int16_t *half = at->half;
        int32_t least = 0;
        uint32_t sum = 0;
        for (int32_t unit = 0; unit < word[0]; unit++, half += 2) {
            uint32_t distance = (uint32_t)word[4];
            for (size_t i = 0; i < (size_t)word[1]; i++) {
                const int32_t gap = (((int32_t)*weight++ * half[0] + 64) >> 7) - in[i];
                distance += (uint32_t)(gap < 0 ? -gap : gap);
            }
            const int32_t own = logarithm(distance) + half[1];
            if (unit && own >= least) {
                sum += fallen(16 * (uint32_t)(own - least));
            } else {
                const uint32_t kept = fallen(16 * (uint32_t)(least - own));
                sum = (sum >> 15) * kept + ((sum & 32767) * kept >> 15) + 32768;
                least = own;
            }
        }
        *out++ = saturated(scaled(least - (logarithm(sum) >> 4) - word[5], *half));
    }
    at->half += 2 * word[0] + 1;
    at->byte += word[0] * word[1];
    at->word += 6;
}
