#include "cursor.h"

/* the most values per feature */
static void embed(struct cursor *at, const float *positions, float *out) {
    const size_t most = *at->step++;
    for (size_t i = 0; i < sizeof FEATURES / sizeof *FEATURES / 3; i++) {
        const size_t slots = FEATURES[3 * i + 2], slot = (size_t)positions[i];
        const size_t width = slots < 3 ? 1 : slots - 2 < most ? slots - 2 : most;
        const size_t next = slot + 1 < slots ? slot + 1 : slot;
        const float rest = positions[i] - (float)slot, scale = NEXT_SCALE(at);
        for (size_t k = 0; k < width; k++) {
            const float low = WEIGHT(at->weight[slot * width + k]);
            *out++ = scale * (low + rest * (WEIGHT(at->weight[next * width + k]) - low));
        }
        at->weight += slots * width;
    }
}
