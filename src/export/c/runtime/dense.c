#include "sums.h"

/* units, activation, sources; then each source's place and size */
static void dense(struct cursor *at, const float *work, float *out) {
    const size_t units = *at->step++;
    const word activation = *at->step++;
    for (size_t unit = 0; unit < units; unit++)
        out[unit] = 0.0f;
    for (size_t sources = *at->step++; sources > 0; sources--, at->step += 2) {
        accumulate(work + at->step[0], at->step[1], at->weight, units, out);
        at->weight += at->step[1] * units;
    }
    complete(at, 1, units, activation, out);
}
