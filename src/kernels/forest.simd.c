#include "kernels/forest.h"

#include "kernels/simd.h"

enum { BYTES = 4 * LANES, VECTORS = SWEPT_ROWS / BYTES };

typedef uint8_t bytes __attribute__((vector_size(BYTES), aligned(1), may_alias));
typedef int8_t signed_bytes __attribute__((vector_size(BYTES)));
typedef uint16_t shorts __attribute__((vector_size(2 * BYTES), aligned(2), may_alias));

/* Only a `large` tree has several pages. Its splits come page by page, and few lead off theirs. */
INLINE void find_leaves(const uint8_t *bins, const struct swept_split *splits, size_t count,
                        bool large, uint16_t *leaves) {
    bytes places[VECTORS] = {0}, pages[VECTORS] = {0};
    for (const struct swept_split *split = splits, *end = split + count; split < end;) {
        const uint8_t page = large ? split->page : 0;
        bytes on_page[VECTORS], moves[VECTORS];
        UNROLL
        for (size_t i = 0; i < VECTORS; i++)
            on_page[i] = (bytes)(pages[i] == page);
        bool turns;
        do {
            const bytes *own = (const bytes *)(bins + (size_t)split->feature * SWEPT_ROWS);
            UNROLL
            for (size_t i = 0; i < VECTORS; i++) {
                moves[i] = (bytes)((signed_bytes)(own[i] - split->low) < (int8_t)split->span) &
                           (bytes)(places[i] == split->place) & on_page[i];
                places[i] += moves[i] & split->step;
            }
            turns = large && split->right_page != page;
        } while (++split < end && !turns && (!large || split->page == page));
        UNROLL
        for (size_t i = 0; i < VECTORS; i++)
            if (turns)
                pages[i] += moves[i] & (uint8_t)(split[-1].right_page - page);
    }
    UNROLL
    for (size_t i = 0; i < VECTORS; i++)
        ((shorts *)leaves)[i] = __builtin_convertvector(places[i], shorts) |
                                __builtin_convertvector(pages[i], shorts) << 8;
}

struct reached {
    uint16_t leaves[SUMMED_TREES][SWEPT_ROWS];
    const float *values[SUMMED_TREES];
};

INLINE void add_leaves(const struct sweep *sweep, const struct reached *reached, size_t trees,
                       size_t units) {
    for (size_t row = 0; row < sweep->rows; row++) {
        float *outputs = sweep->outputs + row * sweep->output_stride;
        size_t unit = 0;
        for (; unit + LANES <= units; unit += LANES) {
            vec sum = vec_all(0);
            for (size_t i = 0; i < trees; i++)
                sum += vec_load(reached->values[i] + reached->leaves[i][row] * units + unit);
            vec_store(outputs + unit, vec_load(outputs + unit) + sum);
        }
        for (; unit < units; unit++) {
            float sum = 0;
            _Pragma("GCC unroll 8") for (size_t i = 0; i < trees; i++) sum +=
                reached->values[i][reached->leaves[i][row] * units + unit];
            outputs[unit] += sum;
        }
    }
}

static void sweep(const struct sweep *given) {
    const struct sweep own = *given;
    struct reached reached;
    for (size_t tree = 0, leaf = 0; tree < own.trees;) {
        size_t count = 0;
        for (; count < SUMMED_TREES && tree < own.trees; count++, tree++) {
            const struct swept_split *first = own.splits + (leaf - tree);
            const size_t splits = own.words[leaf];
            if (splits > UINT8_MAX)
                find_leaves(own.bins, first, splits, true, reached.leaves[count]);
            else
                find_leaves(own.bins, first, splits, false, reached.leaves[count]);
            reached.values[count] = own.leaves + leaf * own.units;
            leaf += splits + 1;
        }
        if (count == SUMMED_TREES && own.units == 1)
            add_leaves(&own, &reached, SUMMED_TREES, 1);
        else
            add_leaves(&own, &reached, count, own.units);
    }
}

const struct forest_kernels ISA_NAME(forest_kernels) = {sweep};
