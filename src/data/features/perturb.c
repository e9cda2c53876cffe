/* A copy takes some of its columns from a row nearby, or lies between the two, as in MUNGE
 * (Bucilua, Caruana and Niculescu-Mizil 2006). A few columns come from any row, which shows what
 * each does by itself. */
#include "data/features/perturb.h"

#include "base/memory.h"
#include "base/random.h"
#include "data/sample.h"

#include <math.h>

enum { MOST_COMPARED = 64, TRIES = 12 };

/* At most these shares of a copy's columns come from the row nearby, and from any row. */
static const double NEARBY_SHARE = 0.6, ANY_SHARE = 0.04;
/* Where later rows are to be predicted: the share of copies that lie in the future, and how far. */
static const double FUTURE_SHARE = 0.25, FUTURE_REACH = 0.3;

/* A number's gap counts by its share of the knots, and two levels differ by a half. */
struct metric {
    const struct encoding *encoding;
    size_t count;
    float limits[MOST_COMPARED], scales[MOST_COMPARED];
};

static struct metric metric_of(const struct encoding *encoding) {
    struct metric metric = {encoding,
                            .count = (size_t)MIN(encoding->features.count, MOST_COMPARED)};
    for (size_t i = 0; i < metric.count; i++) {
        const bool number = encoding->features.items[i].knots;
        metric.limits[i] = number ? (float)encoding->slots[i] : 1;
        metric.scales[i] = number ? 1 / (float)encoding->slots[i] : 0.5F;
    }
    return metric;
}

/* In four sums, which the compiler makes one vector. */
static float distance(const struct metric *metric, uint32_t first, uint32_t second) {
    const size_t width = (size_t)metric->encoding->features.count;
    const float *a = metric->encoding->positions + first * width;
    const float *b = metric->encoding->positions + second * width;
    float sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= metric->count; i += 4)
        for (size_t k = 0; k < 4; k++) {
            const float gap = fabsf(a[i + k] - b[i + k]), limit = metric->limits[i + k];
            sums[k] += MIN(gap, limit) * metric->scales[i + k];
        }
    float sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for (; i < metric->count; i++) {
        const float gap = fabsf(a[i] - b[i]), limit = metric->limits[i];
        sum += MIN(gap, limit) * metric->scales[i];
    }
    return sum;
}

static uint32_t draw(struct rows rows, struct random *random) {
    return rows.items[random_below(random, (uint32_t)rows.count)];
}

static uint32_t draw_nearby(const struct metric *metric, struct rows rows, uint32_t row,
                            struct random *random) {
    uint32_t nearest = row;
    float least = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        const uint32_t other = draw(rows, random);
        const float gap = distance(metric, row, other);
        if (gap > 0 && gap < least) {
            least = gap;
            nearest = other;
        }
    }
    return nearest;
}

static void perturb(const struct encoding_source *source, const struct metric *metric,
                    uint32_t original, const struct dataset *perturbed, size_t row,
                    uint32_t *donors, struct random *random) {
    const uint32_t nearby = draw_nearby(metric, source->rows, original, random);
    const double strength = random_uniform(random);
    for (size_t i = 0; i < source->schema->input_count; i++) {
        float *value = (float *)&perturbed->columns[i][row];
        const double chance = random_uniform(random);
        donors[i] = original;
        if (chance >= strength * (ANY_SHARE + NEARBY_SHARE))
            continue;
        const uint32_t donor = chance < strength * ANY_SHARE ? draw(source->rows, random) : nearby;
        const float other = source->dataset->columns[i][donor];
        donors[i] = donor;
        /* Part of the way between two dates would be at another hour and weekday. */
        const bool between = source->schema->inputs[i].kind == INPUT_NUMBER &&
                             isfinite(other - *value) && random_bits(random) & 1;
        *value = between ? *value + (float)random_uniform(random) * (other - *value) : other;
    }
}

/* A statistic comes with its cells, as that of a row which its table did not learn from. Only a new
 * pair is looked up. */
static void follow_donors(const struct features *features, const uint32_t *donors,
                          const struct dataset *perturbed, size_t row) {
    for (int i = 0; i < features->count; i++) {
        const struct feature *feature = &features->items[i];
        if (!feature_is_statistic(feature))
            continue;
        const int partner = feature_partner(feature);
        float *values = (float *)perturbed->statistics[feature->statistic.column];
        values[row] = donors[feature->input] == donors[partner]
                          ? values[donors[partner]]
                          : statistic_value(feature, &features->alphabet,
                                            dataset_text(perturbed, feature->input, row),
                                            dataset_text(perturbed, partner, row));
    }
}

/* A date moves by whole weeks. */
static void postpone(const struct encoding_source *source, const struct encoding *encoding,
                     float *time, struct random *random) {
    const struct feature *level = &encoding->features.items[FEATURE_LEVEL];
    const double first = level->knots[0], last = level->knots[MAX(0, level->slots - 2)];
    const double delay = last + random_uniform(random) * FUTURE_REACH * (last - first) - *time;
    const bool weeks =
        source->schema->inputs[level->input].kind == INPUT_DATE && last - first > 7 / FUTURE_REACH;
    *time += (float)(weeks ? 7 * ceil(delay / 7) : delay);
}

saep_status perturb_rows(const struct encoding_source *source, const struct encoding *encoding,
                         size_t count, uint64_t key, struct dataset *perturbed, saep_error *error) {
    const struct dataset *dataset = source->dataset;
    const size_t rows = source->rows.count;
    struct rows copied;
    OWNED uint32_t *donors = NEW(uint32_t, source->schema->input_count);
    *perturbed = (struct dataset){0};
    TRY(donors ? rows_all(dataset->rows + count, &copied, error) : FAIL_MEMORY(error));
    for (size_t i = 0; i < count; i++)
        copied.items[dataset->rows + i] =
            source->rows.items[count < rows ? i * rows / count : i % rows];
    const saep_status status = dataset_sample(dataset, source->schema, copied, perturbed, error);
    const struct metric metric = metric_of(encoding);
    struct random random = {key, 0};
    for (size_t row = dataset->rows; status == SAEP_OK && dataset->columns && row < copied.count;
         row++) {
        perturb(source, &metric, copied.items[row], perturbed, row, donors, &random);
        follow_donors(&encoding->features, donors, perturbed, row);
        if (source->plan.timed && random_uniform(&random) < FUTURE_SHARE)
            postpone(source, encoding, (float *)&perturbed->columns[source->plan.time_input][row],
                     &random);
    }
    rows_free(&copied);
    return status;
}
