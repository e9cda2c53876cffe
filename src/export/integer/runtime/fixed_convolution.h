#pragma once
#include "fixed_weigh.h"
#include "fixed_window.h"

static APART void gather(const int16_t *in, const ROM int32_t *down, int32_t row, int32_t column,
                         int16_t *patch) {
    const ROM int32_t *across = down + 6;
    const size_t channels = (size_t)down[-1];
    for (int32_t i = 0; i < down[2]; i++) {
        const int32_t y = tap_at(down, row, i);
        for (int32_t k = 0, taps; k < across[2]; k += taps) {
            const int32_t x = tap_at(across, column, k);
            taps = !k && x >= 0 && across[5] == 1 && x + across[2] <= across[1] ? across[2] : 1;
            int16_t *const end = patch + (size_t)taps * channels;
            if (y < 0 || x < 0) {
                do
                    *(volatile int16_t *)patch++ = 0; /* or it may become a call of memset */
                while (patch != end);
                continue;
            }
            const int16_t *from = in + (size_t)(y * across[1] + x) * channels;
            for (size_t fours = (size_t)(end - patch) / 4; fours; fours--, from += 4, patch += 4) {
                patch[0] = from[0];
                patch[1] = from[1];
                patch[2] = from[2];
                patch[3] = from[3];
            }
            while (patch != end)
                *(volatile int16_t *)patch++ = *from++;
        }
    }
}

/* Words: those of a dense layer; the patch's place, the side of a max pool, the source's channels,
 * and two axes. The output may overlap the part of the source that has been read. */
static APART void run_convolution(struct tape *at, int16_t *out) {
    const ROM int32_t *word = at->word;
    const int16_t *in = source_at(at, word[5]), *added = source_at(at, word[6]);
    int16_t *patch = at->arena + word[7];
    const int32_t side = word[8];
    for (int32_t row = 0; row < word[10]; row++)
        for (int32_t column = 0; column < word[16]; column++, out += word[0]) {
            for (int32_t part = 0; part < side * side; part++) {
                gather(in, word + 10, row * side + (part >> 1), column * side + (part & 1), patch);
                weigh(at, patch, out, part ? out : added);
            }
            added = added ? added + word[0] : NULL;
        }
    pass_units(at, 22);
}
