/* A lane is a row: tiles are transposed, so two classes fill a vector as well as a thousand. */
#include "kernels/loss.h"
#include "kernels/interleave.h"

enum { TILE = LOSS_TILE };

#define UNROLL_CLASSES _Pragma("GCC unroll 10")

/* A perfect shuffle of 2 * half floats: it doubles each index, modulo 2 * half - 1. */
INLINE void riffle(float *to, const float *from, size_t half) {
    size_t i = 0;
    UNROLL_CLASSES
    for (; i + LANES <= half; i += LANES) {
        const vec a = vec_load(from + i), b = vec_load(from + half + i);
        vec_store(to + 2 * i, INTERLEAVE(a, b, FIRST_HALVES));
        vec_store(to + 2 * i + LANES, INTERLEAVE(a, b, SECOND_HALVES));
    }
    if (i < half) { /* half a vector is left */
        const vec a = vec_load(from + half - LANES), b = vec_load(from + 2 * half - LANES);
        vec_store(to + 2 * i, INTERLEAVE(a, b, SECOND_HALVES));
    }
}

/* [TILE][width] as [width][TILE], in the scratch. Four shuffles multiply each index by 16, which
 * is that transposition for any width. */
INLINE const float *transposed(const struct loss_block *block, const float *tile) {
    if (block->width == 1)
        return tile;
    const size_t half = TILE / 2 * block->width;
    float *first = block->scratch, *second = first + 2 * half;
    riffle(second, tile, half);
    riffle(first, second, half);
    riffle(second, first, half);
    riffle(first, second, half);
    return first;
}

INLINE vec vec_choose(ivec holds, vec yes, vec no) {
    return (vec)((holds & (ivec)yes) | (~holds & (ivec)no));
}

/* The compiler does not turn these into AVX-512's masked moves by itself. */
#if defined(SIMD_AVX512)
#define IF_ABOVE(a, b, yes, no) _mm512_mask_mov_ps(no, _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), yes)
#define IF_EQUAL(a, b, yes, no) _mm512_mask_mov_ps(no, _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ), yes)
#else
#define IF_ABOVE(a, b, yes, no) vec_choose((a) > (b), yes, no)
#define IF_EQUAL(a, b, yes, no) vec_choose((a) == (b), yes, no)
#endif

/* For positive normal numbers: ln f = 2 atanh((f - 1) / (f + 1)), with f within sqrt(2) of 1. */
INLINE vec vec_log(vec x) {
    const ivec twos = ((ivec)x - 0x3f3504f3) >> 23;
    const vec fraction = (vec)((uvec)x - ((uvec)twos << 23));
    const vec ratio = (fraction - 1) / (fraction + 1), square = ratio * ratio;
    vec sum = vec_fma(vec_all(2.0F / 9), square, vec_all(2.0F / 7));
    sum = vec_fma(sum, square, vec_all(2.0F / 5));
    sum = vec_fma(sum, square, vec_all(2.0F / 3));
    sum = vec_fma(sum, square, vec_all(2));
    return vec_fma(__builtin_convertvector(twos, vec), vec_all(0.693147181F), sum * ratio);
}

/* 2^x for x <= 0, exact at 0 and within 2e-7: shorter than vec_exp, and most of a pass's work. */
INLINE vec two_to(vec x) {
    const vec rounder = vec_all(0x1.8p23F); /* adding it leaves an integer in the low bits */
    x = vec_max(vec_all(-120), x);
    const vec shifted = x + rounder, rest = x - (shifted - rounder);
    vec sum = vec_fma(vec_all(0.00132647276F), rest, vec_all(0.00967151621F));
    sum = vec_fma(sum, rest, vec_all(0.0555073378F));
    sum = vec_fma(sum, rest, vec_all(0.24022242F));
    sum = vec_fma(sum, rest, vec_all(0.693146978F));
    sum = vec_fma(sum, rest, vec_all(1));
    return (vec)((uvec)sum + ((uvec)shifted << 23));
}

INLINE vec vec_sqrt(vec x) {
#if defined(SIMD_AVX512)
    return _mm512_sqrt_ps(x);
#elif defined(SIMD_AVX2)
    return _mm256_sqrt_ps(x);
#else
    return (vec){__builtin_sqrtf(x[0]), __builtin_sqrtf(x[1]), __builtin_sqrtf(x[2]),
                 __builtin_sqrtf(x[3])};
#endif
}

/* Running sums have one lane per row of a tile. */
INLINE void accumulate(float *sums, vec a, vec b) {
    vec_store(sums, vec_fma(a, b, vec_load(sums)));
}

INLINE double total(const float *sums) {
    double sum = 0;
    for (int i = 0; i < TILE; i++)
        sum += sums[i];
    return sum;
}

struct peak {
    vec largest, vote, right; /* `right` is the output for the row's class, or 0 */
};

INLINE struct peak peak_of(const float *columns, size_t width, vec answer) {
    struct peak peak = {vec_load(columns), vec_all(0), vec_all(0)};
    vec number = vec_all(0);
    UNROLL_CLASSES
    for (size_t c = 0; c < width; c++, number += 1) {
        const vec output = vec_load(columns + c * TILE);
        peak.vote = IF_ABOVE(output, peak.largest, number, peak.vote);
        peak.largest = vec_max(output, peak.largest);
        peak.right = IF_EQUAL(number, answer, output, peak.right);
    }
    return peak;
}

INLINE vec sum_of_odds(const float *columns, size_t width, struct peak peak, float scale) {
    vec sum = vec_all(0);
    UNROLL_CLASSES
    for (size_t c = 0; c < width; c++)
        sum += two_to((vec_load(columns + c * TILE) - peak.largest) * (scale * 1.44269504F));
    return sum;
}

/* `values` are, by the kind of loss: sum_of_odds, to which the `gaps` from the right logit to the
 * largest add; the right class's probability; the prediction. */
static double sum_losses(const struct loss_block *block, const float *values, const float *gaps,
                         float *row_losses) {
    const vec least = vec_all((float)LEAST_PROBABILITY), unseen = -vec_log(least);
    const enum loss_kind kind = block->kind;
    float sums[TILE];
    for (size_t lane = 0; lane < TILE; lane += LANES) {
        vec sum = vec_all(0);
        for (size_t row = lane; row < block->rows; row += TILE) {
            const vec answer = vec_load(block->answers + row), value = vec_load(values + row);
            const vec weight = vec_load(block->weights + row);
            vec loss = (value - answer) * block->unit;
            if (kind == LOSS_SQUARED)
                loss *= loss;
            else if (kind == LOSS_OF_LOGITS)
                loss = vec_choose(answer < 0, unseen, vec_log(value) + vec_load(gaps + row));
            else
                loss = -vec_log(vec_max(value, least));
            loss = vec_where(weight > 0, loss);
            sum = vec_fma(loss, weight, sum);
            if (row_losses)
                vec_store(row_losses + row, loss);
        }
        vec_store(sums + lane, sum);
    }
    return total(sums);
}

static void add(float *to, const float *from, float amount, const float *member, size_t count) {
    const vec times = vec_all(amount);
    if (from)
        for (size_t i = 0; i < count; i += LANES)
            vec_store(to + i, vec_fma(vec_load(member + i), times, vec_load(from + i)));
    else
        for (size_t i = 0; i < count; i += LANES)
            vec_store(to + i, vec_load(member + i) * times);
}

/* The losses go in two sweeps, so that no tile waits for the logarithm of the one before. */
INLINE struct loss_sums judge_width(const struct loss_block *given, size_t width, float *scratch,
                                    const float *outputs, float scale, float *row_losses) {
    struct loss_block block = *given; /* a copy, which no store can alias */
    block.width = width;
    block.scratch = scratch;
    float odds[LOSS_MOST_ROWS], gaps[LOSS_MOST_ROWS], errors[TILE] = {0};
    for (size_t row = 0; row < block.rows; row += TILE) {
        for (int i = 0; i < block.ahead_count; i++) {
            UNROLL_CLASSES
            for (size_t c = 0; c < width; c++)
                __builtin_prefetch(block.ahead[i] + row * width + c * TILE, 0, 2);
        }
        const float *columns = transposed(&block, outputs + row * width);
        UNROLL
        for (size_t lane = 0; lane < TILE; lane += LANES) {
            const vec answer = vec_load(block.answers + row + lane);
            const struct peak peak = peak_of(columns + lane, width, answer);
            accumulate(errors + lane,
                       vec_where(peak.vote != answer, vec_load(block.weights + row + lane)),
                       vec_all(1));
            vec_store(gaps + row + lane, (peak.largest - peak.right) * scale);
            vec_store(odds + row + lane, block.kind == LOSS_OF_LOGITS
                                             ? sum_of_odds(columns + lane, width, peak, scale)
                                             : peak.right * scale);
        }
    }
    return (struct loss_sums){sum_losses(given, odds, gaps, row_losses), total(errors)};
}

/* With the width a constant, a tile stays in registers, which halves the time. */
#define JUDGE_NARROW(width)                                                                        \
    case width: {                                                                                  \
        float scratch[2 * TILE * (width)];                                                         \
        return judge_width(block, width, scratch, outputs, scale, row_losses);                     \
    }

static struct loss_sums judge(const struct loss_block *block, const float *outputs, float scale,
                              float *row_losses) {
    if (block->kind == LOSS_SQUARED) {
        float scaled[LOSS_MOST_ROWS];
        add(scaled, NULL, scale, outputs, block->rows);
        return (struct loss_sums){sum_losses(block, scaled, NULL, row_losses), 0};
    }
    switch (LANES > 4 ? block->width : 0) {
        JUDGE_NARROW(2)
        JUDGE_NARROW(4)
        JUDGE_NARROW(10)
    default:
        return judge_width(block, block->width, block->scratch, outputs, scale, row_losses);
    }
}

static void vote(const struct loss_block *given, const float *outputs, uint16_t *votes) {
    typedef uint16_t shorts __attribute__((vector_size(2 * LANES)));
    const struct loss_block block = *given;
    for (size_t row = 0; row < block.rows; row += TILE) {
        const float *columns = transposed(&block, outputs + row * block.width);
        for (size_t lane = 0; lane < TILE; lane += LANES) {
            const vec chosen = peak_of(columns + lane, block.width, vec_all(0)).vote;
            const shorts narrow =
                __builtin_convertvector(__builtin_convertvector(chosen, ivec), shorts);
            memcpy(votes + row + lane, &narrow, sizeof narrow);
        }
    }
}

/* The square roots of the softmax: `slope` needs them, and their squares are cheap. */
INLINE void root_softmax(const float *columns, size_t width, vec largest, float *roots) {
    vec sum = vec_all(0);
    for (size_t c = 0; c < width; c++) {
        const vec root = vec_exp((vec_load(columns + c * TILE) - largest) * 0.5F);
        vec_store(roots + c * TILE, root);
        sum = vec_fma(root, root, sum);
    }
    const vec share = 1 / vec_sqrt(sum);
    for (size_t c = 0; c < width; c++)
        vec_store(roots + c * TILE, vec_load(roots + c * TILE) * share);
}

/* The state is, by the kind of loss: root_softmax; 1 / the right class's probability; nothing. */
static void prepare(const struct loss_block *given, const float *outputs, float *state) {
    const struct loss_block block = *given;
    for (size_t row = 0; block.kind != LOSS_SQUARED && row < block.rows; row += TILE) {
        const float *columns = transposed(&block, outputs + row * block.width);
        for (size_t lane = 0; lane < TILE; lane += LANES) {
            const struct peak peak =
                peak_of(columns + lane, block.width, vec_load(block.answers + row + lane));
            if (block.kind == LOSS_OF_LOGITS)
                root_softmax(columns + lane, block.width, peak.largest,
                             state + row * block.width + lane);
            else
                vec_store(state + row + lane,
                          1 / vec_max(peak.right, vec_all((float)LEAST_PROBABILITY)));
        }
    }
}

/* With d the direction and p the softmax, the slope is E_p[d] - d[answer], and the second
 * derivative is the covariance under p of two directions. */
INLINE vec slope_of_logits(const float *direction, const float *roots, size_t width, vec answer,
                           vec weight, float *factor) {
    vec mean = vec_all(0), right = vec_all(0), number = vec_all(0);
    for (size_t c = 0; c < width; c++, number += 1) {
        const vec root = vec_load(roots + c * TILE), step = vec_load(direction + c * TILE);
        mean = vec_fma(root * root, step, mean);
        right += vec_where(number == answer, step);
    }
    const vec root_weight = vec_sqrt(weight);
    for (size_t c = 0; factor && c < width; c++)
        vec_store(factor + c * TILE, (vec_load(direction + c * TILE) - mean) *
                                         (vec_load(roots + c * TILE) * root_weight));
    return mean - right;
}

static double slope(const struct loss_block *given, const float *outputs, const float *state,
                    const float *member, float *factor) {
    const struct loss_block block = *given;
    const size_t width = block.width;
    float sums[TILE] = {0};
    for (size_t row = 0; row < block.rows; row += TILE) {
        add(block.scratch, member + row * width, -1, outputs + row * width, TILE * width);
        const float *direction = transposed(&block, block.scratch);
        for (size_t lane = 0; lane < TILE; lane += LANES) {
            const size_t at = row + lane, wide = row * width + lane;
            const vec answer = vec_load(block.answers + at);
            vec weight = vec_load(block.weights + at), first, second = vec_all(0);
            if (block.kind != LOSS_SQUARED)
                weight = vec_where(answer >= 0, weight);
            if (block.kind == LOSS_OF_LOGITS) {
                first = slope_of_logits(direction + lane, state + wide, width, answer, weight,
                                        factor ? factor + wide : NULL);
            } else if (block.kind == LOSS_OF_PROBABILITIES) {
                second = peak_of(direction + lane, width, answer).right * vec_load(state + at);
                first = -second;
            } else {
                const vec step = vec_load(direction + lane) * block.unit;
                first = (vec_load(outputs + at) - answer) * (2 * block.unit) * step;
                second = step * 1.41421356F;
            }
            if (factor && block.kind != LOSS_OF_LOGITS)
                vec_store(factor + at, second * vec_sqrt(weight));
            accumulate(sums + lane, vec_where(weight > 0, first), weight);
        }
    }
    return total(sums);
}

/* Four tiles at a time, to hide the latency of the sums. */
static double dot(const float *a, const float *b, size_t count) {
    enum { WAYS = 4 };
    const size_t stride = (size_t)WAYS * TILE;
    float sums[TILE];
    for (size_t lane = 0; lane < TILE; lane += LANES) {
        vec ways[WAYS] = {0};
        size_t i = lane;
        for (; i - lane + stride <= count; i += stride) {
            UNROLL
            for (size_t way = 0; way < WAYS; way++)
                ways[way] =
                    vec_fma(vec_load(a + i + way * TILE), vec_load(b + i + way * TILE), ways[way]);
        }
        for (; i < count; i += TILE)
            ways[0] = vec_fma(vec_load(a + i), vec_load(b + i), ways[0]);
        vec_store(sums + lane, (ways[0] + ways[1]) + (ways[2] + ways[3]));
    }
    return total(sums);
}

const struct loss_kernels ISA_NAME(loss_kernels) = {add, judge, vote, prepare, slope, dot};
