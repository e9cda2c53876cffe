/* Which pairs of categories, and which indexes of a sparse row, earn a feature. */
#include "base/memory.h"
#include "search/statistics/counting.h"

enum { MOST_ROWS = 40000, SWEEPS = 3, TESTED_UNITS = 3, CELL_BUCKETS = 1 << 18 };
static const float PRIOR_ROWS = 3;

/* One row of each group, as its others are no new evidence. */
static bool sample_rows(const struct counting *counting, size_t part, struct rows *sample) {
    const struct rows train = part_rows(counting, part);
    const uint32_t *groups = counting->source->groups;
    const size_t count = MIN(train.count, MOST_ROWS);
    OWNED bool *seen = NEW(
        bool, count_groups(&(struct dataset){counting->source->dataset->rows, .groups = groups}));
    *sample = (struct rows){NEW(uint32_t, count), 0};
    for (size_t i = 0; seen && sample->items && i < count; i++) {
        const uint32_t row = train.items[i * train.count / count],
                       group = groups ? groups[row] : row;
        sample->items[sample->count] = row;
        sample->count += !seen[group];
        seen[group] = true;
    }
    return seen && sample->items;
}

/* Takes what each input explains by itself out of the residuals, by backfitting. */
static bool remove_singles(const struct dataset *dataset, const int *inputs, size_t count,
                           struct rows rows, float *residuals) {
    size_t levels = 0;
    for (size_t i = 0; i < count; i++)
        levels += dataset->texts[inputs[i]].count + 1;
    OWNED struct level { float effect, sum, rows; } *all = NEW(struct level, levels);
    for (int sweep = 0; all && sweep < SWEEPS; sweep++) {
        struct level *own = all;
        for (size_t i = 0; i < count; own += dataset->texts[inputs[i++]].count + 1) {
            for (size_t k = 0; k < rows.count; k++) {
                struct level *level = &own[text_index(dataset, inputs[i], rows.items[k])];
                level->sum += residuals[k] += level->effect;
                level->rows++;
            }
            for (size_t level = 0; level <= dataset->texts[inputs[i]].count; level++)
                own[level] =
                    (struct level){.effect = own[level].sum / (own[level].rows + PRIOR_ROWS)};
            for (size_t k = 0; k < rows.count; k++)
                residuals[k] -= own[text_index(dataset, inputs[i], rows.items[k])].effect;
        }
    }
    return all;
}

struct cell {
    float rows, sum, squares, fourths;
};

struct pair_test {
    const struct counting *counting;
    struct rows rows;
    const float *residuals;
    struct term *pairs;
    double *deviates, least;
    atomic_bool failed;
};

/* The products of different rows' residuals within a cell have a mean of 0 if the pair adds
 * nothing. */
static void test_pair(void *context, size_t index) {
    struct pair_test *test = context;
    if (test->pairs[index].rank <= test->least)
        return;
    const uint32_t count = (uint32_t)MIN(CELL_BUCKETS, 4 * test->rows.count + 1);
    OWNED struct cell *cells = NEW(struct cell, count);
    if (!cells || run_cancelled(test->counting->run)) {
        test->failed |= !cells;
        return;
    }
    for (size_t k = 0; k < test->rows.count; k++) {
        struct cell *cell = &cells[key_bucket(
            term_key(test->counting, &test->pairs[index], test->rows.items[k]), count)];
        const float residual = test->residuals[k], square = residual * residual;
        *cell = (struct cell){cell->rows + 1, cell->sum + residual, cell->squares + square,
                              cell->fourths + square * square};
    }
    double products = 0, variance = 1e-9;
    for (const struct cell *cell = cells; cell < cells + count; cell++) {
        if (cell->rows < 2)
            continue;
        const double weight = 1 / (cell->rows + PRIOR_ROWS);
        products += weight * ((double)cell->sum * cell->sum - cell->squares);
        variance +=
            2 * weight * weight * MAX(0, (double)cell->squares * cell->squares - cell->fourths);
    }
    test->deviates[index] = MAX(test->deviates[index], products / sqrt(variance));
}

bool rank_pairs(const struct counting *counting, const int *inputs, size_t input_count,
                struct term *pairs, size_t count, double least) {
    for (size_t i = 0; i < count; i++)
        pairs[i].rank = INFINITY;
    for (size_t part = 1; count && part < part_count(counting); part++) {
        SCOPED(rows_free) struct rows rows = {0};
        OWNED float *residuals = NEW(float, MOST_ROWS);
        OWNED double *deviates = NEW(double, count);
        if (!residuals || !deviates || !sample_rows(counting, part, &rows))
            return false;
        for (int unit = 0; unit < MIN(counting->units, TESTED_UNITS); unit++) {
            for (size_t k = 0; k < rows.count; k++)
                residuals[k] = unit_target(counting, rows.items[k], unit);
            if (!remove_singles(counting->source->dataset, inputs, input_count, rows, residuals))
                return false;
            struct pair_test test = {counting, rows, residuals, pairs, deviates, least, false};
            run_each(counting->run, count, test_pair, &test);
            if (test.failed)
                return false;
        }
        for (size_t i = 0; i < count; i++)
            pairs[i].rank = MIN(pairs[i].rank, deviates[i]);
    }
    return true;
}

bool rank_entries(const struct counting *counting, int input, size_t count, float *ranks) {
    const size_t units = (size_t)MIN(counting->units, TESTED_UNITS);
    for (size_t part = 1; part < part_count(counting); part++) {
        const struct rows rows = part_rows(counting, part);
        OWNED struct { double sum, squares; } *sums = memory_zeroed(count * units, sizeof *sums);
        if (!sums)
            return false;
        for (size_t k = 0; k < rows.count; k++) {
            const char *text = dataset_text(counting->source->dataset, input, rows.items[k]);
            uint32_t index;
            for (float value; next_entry(&text, &index, &value) && index < count;)
                for (size_t unit = 0; unit < units; unit++) {
                    const double product =
                        (double)value * unit_target(counting, rows.items[k], (int)unit);
                    sums[index * units + unit].sum += product;
                    sums[index * units + unit].squares +=
                        MAX(product * product, (double)value * value);
                }
        }
        for (size_t index = 0; index < count; index++) {
            double most = 0;
            for (size_t at = index * units; at < (index + 1) * units; at++)
                most = MAX(most, fabs(sums[at].sum) / sqrt(sums[at].squares + 1e-30));
            ranks[index] = part == 1 ? (float)most : MIN(ranks[index], (float)most);
        }
    }
    return true;
}
