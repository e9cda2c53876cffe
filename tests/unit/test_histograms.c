/* The kernels that grow trees, on every instruction set, against plain loops; and sorting. */
#include "base/random.h"
#include "base/sorting.h"
#include "kernels/histogram.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ROWS = 5000, TRIALS = 24 };

static void fill(struct random *random, float size, float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = size * (float)random_normal(random);
}

static void check_quantise(const struct histogram_kernels *kernels, struct random *random,
                           uint64_t *digest) {
    static float gradients[ROWS], curvatures[ROWS];
    static packed_pair pairs[ROWS];
    const size_t count = 1 + random_below(random, ROWS);
    fill(random, powf(10, (float)random_below(random, 12) - 6), gradients, count);
    for (size_t i = 0; i < count; i++)
        curvatures[i] = (float)random_uniform(random);
    const struct pair_units units = kernels->quantise(gradients, curvatures, count, pairs);
    double sizes = 0, total = 0;
    for (size_t i = 0; i < count; i++) {
        const double gradient = gradients[i] / (double)units.gradient;
        const double curvature = curvatures[i] / (double)units.curvature;
        assert_true(fabs(pair_gradient(pairs[i]) - gradient) <= 0.5 + 3e-7 * fabs(gradient));
        assert_true(fabs(pair_curvature(pairs[i]) - curvature) <= 0.5 + 3e-7 * curvature);
        sizes += abs(pair_gradient(pairs[i]));
        total += pair_curvature(pairs[i]);
    }
    assert_true(fabs(sizes / 0x1p30 - 1) < 1e-3 && fabs(total / 0x1p30 - 1) < 1e-3);
    *digest = hash_bytes(*digest, pairs, count * sizeof *pairs);
    gradients[count / 2] = NAN;
    assert_false(isfinite(kernels->quantise(gradients, curvatures, count, pairs).gradient));
}

static void check_count(const struct histogram_kernels *kernels, struct random *random) {
    enum { FEW = 90, WHOLE = 1000 };
    uint8_t codes[FEW][BLOCK_COLUMNS] = {0};
    uint32_t rows[FEW];
    packed_pair pairs[FEW];
    struct bin histogram[MOST_BINS], whole[MOST_BINS];
    struct coded_block block = {codes[0], 1 + random_below(random, BLOCK_COLUMNS),
                                .bins = 1 + random_below(random, MOST_BINS)};
    const size_t count = random_below(random, FEW);
    for (size_t row = 0; row < FEW; row++) {
        rows[row] = random_below(random, FEW);
        pairs[row] = pair_of((int32_t)random_below(random, 2000) - 1000,
                             (int32_t)random_below(random, 1000));
        for (size_t column = 0; column < block.columns; column++)
            codes[row][column] = (uint8_t)random_below(random, (uint32_t)block.bins);
    }
    for (size_t column = 0; column < block.columns; column++) {
        block.ordered[column] = -(int32_t)random_below(random, 2);
        for (size_t bin = 0; bin < block.bins; bin++)
            whole[bin].gradients[column] = whole[bin].curvatures[column] = WHOLE;
    }
    kernels->count(&block, pairs, rows, count, histogram, whole);
    for (size_t at = 0; at < block.bins * block.columns; at++) {
        const size_t bin = at / block.columns, column = at % block.columns;
        int32_t gradient = 0, curvature = 0;
        for (size_t i = 0; i < count; i++) {
            const size_t code = codes[rows[i]][column];
            const bool counted = block.ordered[column] ? code <= bin : code == bin;
            gradient += counted * pair_gradient(pairs[rows[i]]);
            curvature += counted * pair_curvature(pairs[rows[i]]);
        }
        assert_int_equal(histogram[bin].gradients[column], gradient);
        assert_int_equal(histogram[bin].curvatures[column], curvature);
        assert_int_equal(whole[bin].gradients[column], WHOLE - gradient);
        assert_int_equal(whole[bin].curvatures[column], WHOLE - curvature);
    }
}

static double plain_gain(const struct split_scoring *s, double g, double h, double direction) {
    const double left = g / (h + s->ridge),
                 right = (s->gradient - g) / (s->curvature - h + s->ridge);
    const double gain = g * left + (s->gradient - g) * right -
                        (double)s->gradient * s->gradient / (s->curvature + s->ridge);
    const bool allowed =
        fmin(h, s->curvature - h) >= s->least_curvature && direction * (left - right) >= 0;
    return allowed ? s->gain_unit * fmax(gain, 0) : 0;
}

static void check_choice(const struct histogram_kernels *kernels, struct random *random,
                         uint64_t *digest) {
    enum { BINS = 40, CELLS = BINS * BLOCK_COLUMNS, CURVATURE = 1000 };
    static const float DIRECTIONS[BLOCK_COLUMNS] = {1, -1, 0, 1, 0, -1, 1, 0};
    const uint64_t choices = random_bits(random);
    const struct split_scoring scoring = {
        1 + random_below(random, BINS), 70, CURVATURE, 3, 100, 0.5F, choices & 1,
        choices & 2 ? DIRECTIONS : NULL};
    const size_t cells = scoring.bins * BLOCK_COLUMNS;
    struct bin histogram[BINS];
    float gains[CELLS];
    for (size_t at = 0; at < cells; at++) {
        struct bin *bin = &histogram[at / BLOCK_COLUMNS];
        bin->gradients[at % BLOCK_COLUMNS] = (int32_t)random_below(random, 20) * 10 - 100;
        bin->curvatures[at % BLOCK_COLUMNS] = (int32_t)random_below(random, 21) * CURVATURE / 20;
        gains[at] = 1;
    }
    kernels->score(&scoring, histogram, gains);
    *digest = hash_bytes(*digest, gains, cells * sizeof *gains);
    struct split_search search, wanted = {0};
    for (size_t column = 0; column < BLOCK_COLUMNS; column++)
        search.limits[column] = wanted.limits[column] = (int32_t)random_below(random, BINS);
    size_t largest = 0;
    for (size_t at = 0; at < cells; at++) {
        const size_t bin = at / BLOCK_COLUMNS, column = at % BLOCK_COLUMNS;
        const double gain = plain_gain(&scoring, histogram[bin].gradients[column],
                                       histogram[bin].curvatures[column],
                                       scoring.directions ? DIRECTIONS[column] : 0);
        assert_true(fabs(gains[at] - scoring.accumulate - gain) < 1e-5 * (1 + gain));
        if ((int32_t)bin < wanted.limits[column] && gains[at] > wanted.gains[column]) {
            wanted.gains[column] = gains[at];
            wanted.bins[column] = (int32_t)bin;
        }
        largest = at < cells - 3 && gains[at] > gains[largest] ? at : largest;
    }
    kernels->search(gains, scoring.bins, &search);
    assert_memory_equal(&search, &wanted, sizeof search);
    assert_int_equal(kernels->largest(gains, cells - 3), largest);
}

static void every_instruction_set_gives_the_plain_sums(void **state) {
    (void)state;
    uint64_t first = 0;
    for (enum isa isa = ISA_GENERIC; isa < ISA_COUNT; isa++) {
        if (!isa_supported(isa))
            continue;
        const struct histogram_kernels *kernels = ISA_SELECT(histogram_kernels, isa);
        struct random random = {0};
        uint64_t digest = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            check_quantise(kernels, &random, &digest);
            check_count(kernels, &random);
            check_choice(kernels, &random, &digest);
        }
        first = first ? first : digest;
        assert_int_equal(digest, first);
    }
}

static void radix_sorts_agree_with_qsort(void **state) {
    (void)state;
    static float values[ROWS], sorted_values[ROWS];
    static uint32_t words[ROWS], sorted_words[ROWS];
    struct random random = {0};
    for (size_t count = 0; count < ROWS; count = 3 * count + 1) {
        fill(&random, 1e3F, values, count);
        for (size_t i = 0; i < count; i++) {
            sorted_values[i] = values[i] = i % 7 ? values[i] : i % 2 ? -INFINITY : 1e-40F;
            sorted_words[i] = words[i] = (uint32_t)random_bits(&random) >> i % 32;
        }
        qsort(sorted_values, count, sizeof *values, floats_ascending);
        qsort(sorted_words, count, sizeof *words, words_ascending);
        assert_true(sort_floats(values, count) && sort_words(words, count));
        assert_memory_equal(values, sorted_values, sizeof values);
        assert_memory_equal(words, sorted_words, sizeof words);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_instruction_set_gives_the_plain_sums),
                                       cmocka_unit_test(radix_sorts_agree_with_qsort)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
