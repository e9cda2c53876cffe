#include "kernels/histogram.h"

#include "kernels/simd.h"

typedef float pair __attribute__((vector_size(8), aligned(4), may_alias));
typedef uint64_t pair_vec __attribute__((vector_size(4 * LANES)));

enum { ROWS_AHEAD = 12 };

static void add_rows(const uint8_t *codes, const float *pairs, const uint32_t *rows, size_t count,
                     float *histogram) {
    for (size_t i = 0; i < count; i++) {
        const size_t row = rows[i], ahead = rows[i + ROWS_AHEAD < count ? i + ROWS_AHEAD : i];
        __builtin_prefetch(codes + ahead * BLOCK_COLUMNS);
        __builtin_prefetch(pairs + 2 * ahead);
        const pair own = *(const pair *)(pairs + 2 * row);
        uint64_t bins;
        memcpy(&bins, codes + row * BLOCK_COLUMNS, sizeof bins);
        UNROLL for (size_t column = 0; column < BLOCK_COLUMNS; column++, bins >>= 8) {
            *(pair *)(histogram + (bins & 0xff) * BIN_FLOATS + 2 * column) += own;
        }
    }
}

static void subtract(const float *part, size_t bins, float *histogram) {
    for (size_t at = 0; at < bins * BIN_FLOATS; at += LANES)
        vec_store(histogram + at, vec_load(histogram + at) - vec_load(part + at));
}

INLINE vec swap_pairs(vec v) {
    return (vec)((pair_vec)v << 32 | (pair_vec)v >> 32);
}

INLINE vec vec_choose(ivec holds, vec yes, vec no) {
    return (vec)((holds & (ivec)yes) | (~holds & (ivec)no));
}

/* A pair's first lane works out the left side and its second the right, in one division. */
static void score(const struct split_scoring *scoring, const float *histogram, float *gains) {
    const struct split_scoring own = *scoring;
    const ivec first = (ivec)((pair_vec){0} + UINT32_MAX);
    const vec total = vec_choose(first, vec_all(own.gradient), vec_all(own.curvature));
    const vec whole = vec_all(own.gradient * own.gradient / (own.curvature + own.ridge));
    const vec zero = vec_all(0), refused = vec_all(-1e30F), least = vec_all(own.least_curvature);
    for (size_t lane = 0; lane < BIN_FLOATS; lane += LANES) {
        const vec ordered = vec_load(own.ordered + lane);
        vec left = zero;
        for (size_t at = lane; at < own.bins * BIN_FLOATS; at += BIN_FLOATS) {
            left = vec_fma(left, ordered, vec_load(histogram + at));
            const vec right = total - left;
            const vec gradient = vec_choose(first, left, swap_pairs(right));
            const vec curvature = vec_choose(first, swap_pairs(left), right);
            const vec side = vec_choose(curvature >= least,
                                        gradient * gradient / (curvature + own.ridge), refused);
            vec gain = vec_max(zero, side + swap_pairs(side) - whole);
            if (own.directions) {
                const vec slope = gradient / (curvature + own.ridge), other = swap_pairs(slope);
                const vec rise = vec_choose(first, slope - other, other - slope);
                gain = vec_where(rise * vec_load(own.directions + lane) >= zero, gain);
            }
            vec_store(gains + at, own.accumulate ? vec_load(gains + at) + gain : gain);
        }
    }
}

static void search(const float *gains, size_t bins, struct split_search *search) {
    for (size_t lane = 0; lane < BIN_FLOATS; lane += LANES) {
        uvec random;
        ivec chances, where = {0};
        memcpy(&random, search->seeds + lane, sizeof random);
        memcpy(&chances, search->chances + lane, sizeof chances);
        vec best = vec_all(0);
        for (size_t bin = 0; bin < bins; bin++) {
            random ^= random << 13;
            random ^= random >> 17;
            random ^= random << 5;
            const vec gain =
                vec_where((ivec)(random >> 8) < chances, vec_load(gains + bin * BIN_FLOATS + lane));
            const ivec better = gain > best;
            where = (better & (int32_t)bin) | (~better & where);
            best = vec_max(gain, best);
        }
        vec_store(search->gains + lane, best);
        memcpy(search->bins + lane, &where, sizeof where);
    }
}

const struct histogram_kernels ISA_NAME(histogram_kernels) = {add_rows, subtract, score, search};
