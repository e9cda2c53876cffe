/* The mean target and the number of rows of a cell, or of a pair of cells. */
#include "base/maths.h"
#include "base/memory.h"
#include "search/statistics/counting.h"

/* A mean is drawn towards the overall one by this many rows. A table has it in steps that widen. */
static const float PRIOR_ROWS = 3, STEPS_PER_DEVIATION = 56;
static const double STEPS_PER_LOG_COUNT = 10;

struct sum {
    float target, weight;
};

static float mean_value(struct sum sum) {
    const float steps = STEPS_PER_DEVIATION * sum.target / (MAX(sum.weight, 0) + PRIOR_ROWS);
    return rintf(steps / (1 + fabsf(steps) / INT8_MAX));
}

static float count_value(float count) {
    return count > 0 ? (float)MIN(INT8_MAX, rint(STEPS_PER_LOG_COUNT * maths_log(1 + count))) : 0;
}

/* A training row counts the others, as a new row would. */
static void fit_count(const struct counting *counting, const struct term *term, size_t part,
                      const uint32_t *buckets, struct sum *sums) {
    const struct rows train = part_rows(counting, part);
    int8_t *table = part_table(counting, part, term->column);
    float *values = part_values(counting, part, term->column);
    for (size_t i = 0; i < train.count; i++)
        sums[buckets[train.items[i]]].weight++;
    for (int bucket = 0; bucket < term->buckets; bucket++) {
        table[bucket] = (int8_t)count_value(sums[bucket].weight);
        sums[bucket].target = count_value(sums[bucket].weight - 1);
    }
    for (size_t row = 0; row < counting->source->dataset->rows; row++)
        values[row] = table[buckets[row]];
    for (size_t i = 0; i < train.count; i++)
        values[train.items[i]] = sums[buckets[train.items[i]]].target;
}

static void fit_mean(const struct counting *counting, const struct term *term, size_t part,
                     int unit, const uint32_t *buckets, struct sum (*sums)[INNER_LANES]) {
    const struct rows train = part_rows(counting, part);
    int8_t *table = part_table(counting, part, term->column + unit);
    float *values = part_values(counting, part, term->column + unit);
    memset(sums, 0, (size_t)term->buckets * sizeof *sums);
    for (size_t i = 0; i < train.count; i++) {
        const uint32_t row = train.items[i];
        const float weight = (float)weight_of_row(&counting->source->dataset->targets, row);
        const float target = weight * unit_target(counting, row, unit);
        for (int lane = 0; lane < INNER_LANES; lane++) {
            sums[buckets[row]][lane].target += lane == counting->folds[row] ? 0 : target;
            sums[buckets[row]][lane].weight += lane == counting->folds[row] ? 0 : weight;
        }
    }
    for (int bucket = 0; bucket < term->buckets; bucket++)
        table[bucket] = (int8_t)mean_value(sums[bucket][INNER_FOLDS]);
    for (size_t row = 0; row < counting->source->dataset->rows; row++)
        values[row] = table[buckets[row]];
    for (size_t i = 0; i < train.count; i++)
        values[train.items[i]] =
            mean_value(sums[buckets[train.items[i]]][counting->folds[train.items[i]]]);
}

bool means_fit(const struct counting *counting, const struct term *term, size_t part) {
    const size_t rows = counting->source->dataset->rows;
    OWNED uint32_t *buckets = NEW(uint32_t, rows);
    OWNED struct sum *sums = NEW(struct sum, (size_t)term->buckets * INNER_LANES);
    if (!buckets || !sums)
        return false;
    for (size_t row = 0; row < rows; row++)
        buckets[row] = key_bucket(term_key(counting, term, row), (uint32_t)term->buckets);
    if (term->kind == TERM_COUNT)
        fit_count(counting, term, part, buckets, sums);
    for (int unit = 0; term->kind == TERM_MEAN && unit < term->width; unit++)
        fit_mean(counting, term, part, unit, buckets, (struct sum(*)[INNER_LANES])sums);
    return true;
}
