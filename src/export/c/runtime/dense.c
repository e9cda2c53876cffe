#include "sums.h"
#include "terms.h"

/* units, activation, sources; then each source's place and size */
static void dense(struct cursor *at, const float *work, float *out) {
    const size_t units = *at->step++;
    const word activation = *at->step++;
    struct terms terms;
    start_sums(&terms, units, out);
    for (size_t sources = *at->step++; sources > 0; sources--, at->step += 2) {
        accumulate(&terms, work + at->step[0], at->step[1], at->weight);
        at->weight += at->step[1] * units;
    }
    finish_sums(&terms);
    complete(at, 1, units, activation, out);
}
