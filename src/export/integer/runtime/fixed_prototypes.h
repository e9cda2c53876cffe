#pragma once
#include "fixed_logarithm.h"
#include "fixed_places.h"
#include "fixed_power.h"

/* Words: units, inputs, the source's place, the radius, and the logarithm that gives 0. Halves:
 * each unit's factor in 128ths and the logarithm of its bias; the ratio. */
static APART void run_prototypes(struct tape *at, int16_t *out) {
    const int16_t *in = source_at(at, at->word[2]);
    const ROM int8_t *weight = at->byte;
    int32_t least = 0;
    uint32_t sum = 0;
    for (int32_t unit = 0; unit < at->word[0]; unit++, at->half += 2) {
        uint32_t distance = (uint32_t)at->word[3];
        for (size_t i = 0; i < (size_t)at->word[1]; i++) {
            const int32_t gap = (((int32_t)*weight++ * at->half[0] + 64) >> 7) - in[i];
            distance += (uint32_t)(gap < 0 ? -gap : gap);
        }
        const int32_t own = logarithm(distance) + at->half[1];
        if (unit && own >= least) {
            sum += fallen(16 * (uint32_t)(own - least));
        } else {
            const uint32_t kept = fallen(16 * (uint32_t)(least - own));
            sum = (sum >> 15) * kept + ((sum & 32767) * kept >> 15) + 32768;
            least = own;
        }
    }
    *out = saturated(scaled(least - (logarithm(sum) >> 4) - at->word[4], *at->half++));
    at->byte = weight;
    at->word += 5;
}
