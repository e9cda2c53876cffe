#include "data/twins.h"

#include "base/memory.h"
#include "base/random.h"
#include "data/sample.h"

#include <string.h>

static double between(struct random *random, double low, double high) {
    return low + (high - low) * random_uniform(random);
}

enum table_fault { ANY_VALUE, OTHER_ROW, OUTWARDS, AWAY_FROM_ROW, NOISE, TABLE_FAULTS };

struct column_range {
    double low, high, mean, deviation;
};

static struct column_range range_of(const float *column, size_t rows) {
    struct column_range range = {INFINITY, -INFINITY, 0, 0};
    double count = 0;
    for (size_t row = 0; row < rows; row++) {
        const double gap = column[row] - range.mean;
        if (isnan(gap))
            continue;
        range.low = MIN(range.low, column[row]);
        range.high = MAX(range.high, column[row]);
        range.mean += gap / ++count;
        range.deviation += gap * (column[row] - range.mean);
    }
    range.deviation = sqrt(range.deviation / MAX(count, 1));
    return count ? range : (struct column_range){0};
}

/* What a row's cells have in common follows from its key alone. */
static void spoil_column(const struct schema *schema, size_t input, uint64_t key, float *column,
                         size_t rows) {
    const struct column_range range = range_of(column, rows);
    const bool number = input_passing(&schema->inputs[input]) == PASSED_AS_NUMBER;
    for (size_t row = 0; row < rows; row++) {
        struct random shared = {hash_mix(key, row), 0}, own = {hash_mix(shared.key, input), 0};
        const enum table_fault fault = random_below(&shared, TABLE_FAULTS);
        const double size = random_uniform(&shared),
                     other = column[random_below(&shared, (uint32_t)rows)];
        const bool struck = random_below(&shared, (uint32_t)schema->input_count) == input ||
                            random_uniform(&own) < size * size;
        double value = column[row];
        if (fault == OTHER_ROW || !number)
            value = struck ? column[random_below(&own, (uint32_t)rows)] : value;
        else if (fault == ANY_VALUE)
            value = struck ? between(&own, range.low, range.high) : value;
        else if (fault == OUTWARDS)
            value += (value - range.mean) * (0.5 + 1.5 * size);
        else if (fault == AWAY_FROM_ROW)
            value += isnan(other) ? 0 : (value - other) * (0.3 + 0.7 * size);
        else if (struck)
            value += 2 * range.deviation * random_normal(&own);
        column[rows + row] = isinf((float)value) ? column[row] : (float)value;
    }
}

enum signal_fault { GAIN, HISS, KNOCKS, PACE, STALL, SIGNAL_FAULTS };

/* One channel, whose samples lie `step` apart. */
static void spoil_channel(const float *from, size_t length, size_t step, struct random *random,
                          float *to) {
    double mean = 0, swing = 0, count = 0;
    for (size_t t = 0; t < length; t++)
        mean += isnan(from[t * step]) ? 0 : (from[t * step] - mean) / ++count;
    for (size_t t = 0; t < length; t++)
        swing += isnan(from[t * step]) ? 0 : fabs(from[t * step] - mean) / count;
    const enum signal_fault fault = random_below(random, SIGNAL_FAULTS);
    const double size = random_uniform(random);
    const bool more = random_bits(random) & 1;
    const size_t width = 1 + (size_t)((double)length * (0.1 + 0.3 * size));
    const size_t start = random_below(random, (uint32_t)MAX(1, length - width));
    for (size_t t = 0; t < length; t++) {
        double value = from[t * step];
        if (fault == GAIN)
            value = mean + (value - mean) * (more ? 1.5 + 1.5 * size : 0.6 - 0.4 * size);
        else if (fault == HISS)
            value += swing * (0.3 + size) * between(random, -1, 1);
        else if (fault == KNOCKS && (t == start || random_uniform(random) < 0.005))
            value += swing * (4 + 6 * size) * (more ? 1 : -1);
        else if (fault == PACE)
            value = from[(size_t)((double)t * (more ? 1.2 + 0.5 * size : 0.8 - 0.3 * size)) %
                         length * step];
        else if (fault == STALL && t - start < width)
            value = from[start * step];
        to[t * step] = (float)value;
    }
}

static void spoil_signal(const struct schema *schema, const float *from, uint64_t key, float *to) {
    const size_t channels = schema->input_count;
    struct random random = {key, 0};
    size_t length = (size_t)schema->signal.length;
    while (length > 1 && isnan(from[(length - 1) * channels]))
        length--;
    const size_t struck = random_below(&random, (uint32_t)channels);
    const double share = random_uniform(&random);
    for (size_t k = 0; k < channels; k++)
        if (k == struck || random_uniform(&random) < share * share)
            spoil_channel(from + k, length, channels, &random, to + k);
}

enum picture_fault { MOVED_PATCH, STAIN, SCRATCH, OTHER_COLOURS, PICTURE_FAULTS };

/* A box of a picture shows another part of it, or is tinted. A scratch is a thin box. */
static void spoil_picture(struct shape shape, const uint8_t *from, uint64_t key, uint8_t *to) {
    struct random random = {key, 0};
    const enum picture_fault fault = random_below(&random, PICTURE_FAULTS);
    const bool upright = random_bits(&random) & 1;
    const int sides[] = {shape.height, shape.width};
    size_t sizes[2], corners[2], sources[2];
    for (int axis = 0; axis < 2; axis++) {
        const double share = fault == OTHER_COLOURS ? 1
                             : fault != SCRATCH     ? between(&random, 0.15, 0.5)
                             : axis == upright      ? 0.03
                                                    : 0.6;
        sizes[axis] = (size_t)MAX(1, share * sides[axis]);
        corners[axis] = random_below(&random, (uint32_t)((size_t)sides[axis] - sizes[axis] + 1));
        sources[axis] =
            fault == MOVED_PATCH
                ? random_below(&random, (uint32_t)((size_t)sides[axis] - sizes[axis] + 1))
                : corners[axis];
    }
    const size_t channels = (size_t)shape.channels, line = (size_t)shape.width * channels;
    const double cover = fault == MOVED_PATCH ? 0.15 : fault == OTHER_COLOURS ? 0.5 : 0.75;
    for (size_t k = 0; k < channels; k++) {
        const double tint = between(&random, 0, 255);
        for (size_t y = 0; y < sizes[0]; y++)
            for (size_t x = 0; x < sizes[1]; x++) {
                const double value =
                    from[(sources[0] + y) * line + (sources[1] + x) * channels + k];
                to[(corners[0] + y) * line + (corners[1] + x) * channels + k] =
                    (uint8_t)(value + cover * (tint - value));
            }
    }
}

saep_status twins_append(const struct dataset *dataset, const struct schema *schema, uint64_t key,
                         struct dataset *both, saep_error *error) {
    const size_t rows = dataset->rows, size = schema_samples(schema),
                 picture = shape_size(schema->image);
    SCOPED(rows_free) struct rows twice = {0};
    TRY(rows_all(2 * rows, &twice, error));
    memcpy(twice.items + rows, twice.items, rows * sizeof *twice.items);
    TRY(dataset_sample(dataset, schema, twice, both, error));
    /* The sample's arrays are its own. */
    for (size_t row = 0; row < rows; row++) {
        ((float *)both->targets.values)[rows + row] = 1;
        if (both->pixels)
            spoil_picture(schema->image, both->pixels + row * picture, hash_mix(key, row),
                          (uint8_t *)both->pixels + (rows + row) * picture);
        if (both->samples)
            spoil_signal(schema, both->samples + row * size, hash_mix(key, row),
                         (float *)both->samples + (rows + row) * size);
    }
    for (size_t input = 0; both->columns && input < schema->input_count; input++)
        spoil_column(schema, input, key, (float *)both->columns[input], rows);
    return SAEP_OK;
}
