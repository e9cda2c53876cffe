/* A lane is a column, and a block has eight whatever the vectors' width. */
#include "kernels/histogram.h"

#include "kernels/interleave.h"

#include <math.h>

enum { WIDTH = LANES < BLOCK_COLUMNS ? LANES : BLOCK_COLUMNS };
enum { ROWS_AHEAD = 16, CACHED_ROWS = 1 << 15, SUMMED_ROWS = 4096 };

typedef float floats __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));
typedef int32_t ints __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));
typedef uint64_t longs __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));

/* Half of what a sum can hold, which leaves room for rounding. */
static const double WHOLE = 0x1p30;

static double sum_of_sizes(const float *values, size_t count) {
    double total = 0;
    for (size_t first = 0; first < count; first += SUMMED_ROWS) {
        vec sums[16 / LANES] = {0};
        const size_t end = count < first + SUMMED_ROWS ? count : first + SUMMED_ROWS;
        size_t at = first;
        for (; at + 16 <= end; at += 16) {
            UNROLL
            for (size_t i = 0; i < 16 / LANES; i++)
                sums[i] += (vec)((ivec)vec_load(values + at + i * LANES) & INT32_MAX);
        }
        total += sum_of_sixteen(sums);
        for (; at < end; at++)
            total += fabsf(values[at]);
    }
    return total;
}

static struct pair_units quantise(const float *gradients, const float *curvatures, size_t count,
                                  packed_pair *pairs) {
    const struct pair_units units = {(float)(sum_of_sizes(gradients, count) / WHOLE) + 1e-30F,
                                     (float)(sum_of_sizes(curvatures, count) / WHOLE) + 1e-30F};
    const float steep = 1 / units.gradient, curved = 1 / units.curvature;
    if (!isfinite(units.gradient + units.curvature)) {
        memset(pairs, 0, count * sizeof *pairs);
        return units;
    }
    EACH_VECTOR(i, left, count, {
        const vec gradient = vec_load_left(gradients + i, left) * steep;
        const vec half = (vec)(((ivec)gradient & INT32_MIN) | (ivec)vec_all(0.5F));
        const vec curvature = vec_max(vec_all(0), vec_load_left(curvatures + i, left) * curved);
        const ivec upper = __builtin_convertvector(gradient + half, ivec);
        const ivec lower = __builtin_convertvector(curvature + 0.5F, ivec);
        const ivec both[] = {INTERLEAVE(lower, upper, FIRST_HALVES),
                             INTERLEAVE(lower, upper, SECOND_HALVES)};
        memcpy(pairs + i, both, left * sizeof *pairs);
    });
    return units;
}

/* Even columns come first, so that shifts alone part the gradients from the curvatures. */
typedef packed_pair tally[BLOCK_COLUMNS];

INLINE void add_rows(const uint8_t *codes, size_t columns, const packed_pair *pairs,
                     const uint32_t *rows, size_t count, tally *tallies) {
    const size_t fetched =
        count > ROWS_AHEAD && rows[count - 1] > CACHED_ROWS ? count - ROWS_AHEAD : 0;
    for (size_t i = 0; i < count; i++) {
        if (i < fetched) {
            __builtin_prefetch(codes + (size_t)rows[i + ROWS_AHEAD] * BLOCK_COLUMNS);
            __builtin_prefetch(pairs + rows[i + ROWS_AHEAD]);
        }
        const packed_pair pair = pairs[rows[i]];
        const uint8_t *own = codes + (size_t)rows[i] * BLOCK_COLUMNS;
        UNROLL
        for (size_t column = 0; column < columns; column++)
            tallies[own[column]][column / 2 + column % 2 * (BLOCK_COLUMNS / 2)] += pair;
    }
}

INLINE void add_up(const struct coded_block *block, const tally *tallies, struct bin *histogram,
                   struct bin *whole, bool subtracts) {
    const size_t bins = block->bins;
    for (size_t lane = 0; lane < BLOCK_COLUMNS; lane += WIDTH) {
        const ints ordered = *(const ints *)(block->ordered + lane);
        ints gradients = {0}, curvatures = {0};
        for (size_t bin = 0; bin < bins; bin++) {
            const longs even = *(const longs *)(tallies[bin] + lane / 2);
            const longs odd = *(const longs *)(tallies[bin] + (BLOCK_COLUMNS + lane) / 2);
            gradients = (gradients & ordered) + (ints)(even >> 32 | (odd & ~(uint64_t)UINT32_MAX));
            curvatures = (curvatures & ordered) + (ints)((even & UINT32_MAX) | odd << 32);
            *(ints *)(histogram[bin].gradients + lane) = gradients;
            *(ints *)(histogram[bin].curvatures + lane) = curvatures;
            if (subtracts) {
                *(ints *)(whole[bin].gradients + lane) -= gradients;
                *(ints *)(whole[bin].curvatures + lane) -= curvatures;
            }
        }
    }
}

static void count(const struct coded_block *block, const packed_pair *pairs, const uint32_t *rows,
                  size_t count, struct bin *histogram, struct bin *whole) {
    _Alignas(64) tally tallies[MOST_BINS];
    memset(tallies, 0, block->bins * sizeof *tallies);
    if (block->columns > 6)
        add_rows(block->codes, BLOCK_COLUMNS, pairs, rows, count, tallies);
    else if (block->columns > 4)
        add_rows(block->codes, 6, pairs, rows, count, tallies);
    else if (block->columns > 2)
        add_rows(block->codes, 4, pairs, rows, count, tallies);
    else
        add_rows(block->codes, 2, pairs, rows, count, tallies);
    if (whole)
        add_up(block, tallies, histogram, whole, true);
    else
        add_up(block, tallies, histogram, NULL, false);
}

INLINE floats as_floats(ints values) {
    return __builtin_convertvector(values, floats);
}

/* The two sides share one division. */
static void score(const struct split_scoring *scoring, const struct bin *histogram, float *gains) {
    const struct split_scoring own = *scoring;
    const float whole =
        (float)own.gradient * (float)own.gradient / ((float)own.curvature + own.ridge);
    for (size_t at = 0; at < own.bins * BLOCK_COLUMNS; at += WIDTH) {
        const struct bin *bin = &histogram[at / BLOCK_COLUMNS];
        const size_t lane = at % BLOCK_COLUMNS;
        const ints gradient = *(const ints *)(bin->gradients + lane);
        const ints curvature = *(const ints *)(bin->curvatures + lane);
        const floats left = as_floats(gradient), right = as_floats(own.gradient - gradient);
        floats below = as_floats(curvature), above = as_floats(own.curvature - curvature);
        ints allowed = (below >= own.least_curvature) & (above >= own.least_curvature);
        below += own.ridge;
        above += own.ridge;
        const floats left_slope = left * above, right_slope = right * below;
        const floats gain = (left * left_slope + right * right_slope) / (below * above) - whole;
        allowed &= gain > 0;
        if (own.directions)
            allowed &= (left_slope - right_slope) * *(const floats *)(own.directions + lane) >= 0;
        floats kept = (floats)(allowed & (ints)(gain * own.gain_unit));
        if (own.accumulate)
            kept += *(floats *)(gains + at);
        *(floats *)(gains + at) = kept;
    }
}

/* No gain is negative, so their bits are in the same order. */
static void search(const float *gains, size_t bins, struct split_search *search) {
    for (size_t lane = 0; lane < BLOCK_COLUMNS; lane += WIDTH) {
        const ints limits = *(const ints *)(search->limits + lane);
        ints best = {0}, where = {0}, number = {0};
        for (size_t bin = 0; bin < bins; bin++, number += 1) {
            const ints gain =
                *(const ints *)(gains + bin * BLOCK_COLUMNS + lane) & (number < limits);
            const ints better = gain > best;
            where = (better & number) | (~better & where);
            best = (better & gain) | (~better & best);
        }
        *(ints *)(search->gains + lane) = best;
        *(ints *)(search->bins + lane) = where;
    }
}

/* Each lane keeps the first of its largest, and a tie among lanes goes to the earliest. */
static size_t largest(const float *gains, size_t count) {
    static const int32_t COUNTING[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    ivec best = {0}, where = {0}, number;
    memcpy(&number, COUNTING, sizeof number);
    EACH_VECTOR(i, left, count, {
        const ivec gain = (ivec)vec_load_left(gains + i, left), better = gain > best;
        where = (better & number) | (~better & where);
        best = (better & gain) | (~better & best);
        number += LANES;
    });
    uint64_t most = 0;
    for (int lane = 0; lane < LANES; lane++) {
        const uint64_t own = (uint64_t)best[lane] << 32 | (uint32_t)~where[lane];
        most = own > most ? own : most;
    }
    return (uint32_t)~most;
}

const struct histogram_kernels ISA_NAME(histogram_kernels) = {quantise, count, score, search,
                                                              largest};
