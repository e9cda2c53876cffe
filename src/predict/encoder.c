#include "predict/encoder.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

/* A text's length and both its ends, which are all of a text of up to sixteen bytes. */
struct level_key {
    uint64_t first, last;
    size_t length;
};

struct bucket {
    struct level_key key;
    const char *text; /* NULL: empty */
    float position;
};

struct encoder_feature {
    size_t index, partner;  /* among a raw row's numbers, or among its categories */
    struct bucket *buckets; /* a category's levels, hashed; else NULL */
    size_t mask;
    double origin;
};

static inline struct level_key key_of(const char *text) {
    struct level_key key = {.length = strlen(text)};
    const unsigned char *bytes = (const unsigned char *)text;
    uint32_t ends[2];
    if (key.length >= sizeof key.first) {
        memcpy(&key.first, text, sizeof key.first);
        memcpy(&key.last, text + key.length - sizeof key.last, sizeof key.last);
    } else if (key.length >= sizeof *ends) {
        memcpy(&ends[0], text, sizeof *ends);
        memcpy(&ends[1], text + key.length - sizeof *ends, sizeof *ends);
        key.first = ends[0];
        key.last = ends[1];
    } else if (key.length) {
        key.first = bytes[0] | (uint64_t)bytes[key.length / 2] << 8;
        key.last = bytes[key.length - 1];
    }
    return key;
}

/* The bucket that holds the text, or the empty one where it would go. */
static inline struct bucket *find_bucket(const struct encoder_feature *feature, const char *text,
                                         struct level_key key) {
    static const uint64_t ODD = 0x9e3779b97f4a7c15U;
    const bool whole = key.length <= 2 * sizeof(uint64_t);
    uint64_t hash = key.first * ODD + key.length;
    for (size_t i = sizeof hash; i + sizeof hash < key.length; i += sizeof hash) {
        uint64_t middle;
        memcpy(&middle, text + i, sizeof middle);
        hash = (hash ^ hash >> 32 ^ middle) * ODD;
    }
    hash ^= key.last;
    for (size_t at = (size_t)((hash ^ hash >> 32) * ODD >> 32);; at++) {
        struct bucket *bucket = &feature->buckets[at & feature->mask];
        const bool alike = !((bucket->key.first ^ key.first) | (bucket->key.last ^ key.last) |
                             (bucket->key.length ^ key.length));
        if (!bucket->text || (alike && (whole || strcmp(bucket->text, text) == 0)))
            return bucket;
    }
}

static bool hash_levels(const struct input *input, struct encoder_feature *feature) {
    size_t size = 4;
    while (size < 3 * input->level_count)
        size *= 2;
    feature->mask = size - 1;
    feature->buckets = NEW(struct bucket, size);
    for (size_t i = 0; feature->buckets && i < input->level_count; i++) {
        const char *text = input->levels[i];
        *find_bucket(feature, text, key_of(text)) = (struct bucket){key_of(text), text, (float)i};
    }
    return feature->buckets != NULL;
}

static bool pad_knots(const struct feature *feature, int place, struct row_knots *number) {
    const size_t count = (size_t)feature->slots - 1, padded = row_padded(count + 1);
    float *knots = NEW_FLOATS(padded);
    for (size_t k = 0; knots && k < padded; k++)
        knots[k] = k < count ? feature->knots[k] : INFINITY;
    *number = (struct row_knots){knots, (uint32_t)count, (uint32_t)place};
    return knots != NULL;
}

saep_status encoder_create(const struct model *model, const struct row_kernels *kernels,
                           struct encoder *encoder, saep_error *error) {
    const struct schema *schema = &model->schema;
    const size_t count = (size_t)model->features.count;
    *encoder = (struct encoder){.model = model,
                                .kernels = kernels,
                                .features = NEW(struct encoder_feature, count),
                                .numbers = NEW(struct row_knots, count)};
    OWNED size_t *indexes = NEW(size_t, schema->input_count);
    bool made = encoder->features && encoder->numbers && indexes;
    for (size_t i = 0; made && count && i < schema->input_count; i++)
        indexes[i] = input_passing(&schema->inputs[i]) == PASSED_AS_TEXT ? encoder->category_count++
                                                                         : encoder->number_count++;
    for (int i = 0; made && i < model->features.count; i++) {
        const struct feature *feature = &model->features.items[i];
        encoder->features[i].index = indexes[feature->input];
        encoder->features[i].partner = indexes[feature_partner(feature)];
        encoder->features[i].origin = schema->inputs[feature->input].conversion.origin;
        made = feature->knots ? pad_knots(feature, i, &encoder->numbers[encoder->numeric_count++])
                              : hash_levels(&schema->inputs[feature->input], &encoder->features[i]);
    }
    return made ? SAEP_OK : FAIL_MEMORY(error);
}

void encoder_free(struct encoder *encoder) {
    for (int i = 0; encoder->features && i < encoder->model->features.count; i++)
        free(encoder->features[i].buckets);
    for (size_t i = 0; i < encoder->numeric_count; i++)
        free((void *)encoder->numbers[i].knots);
    free(encoder->features);
    free(encoder->numbers);
    *encoder = (struct encoder){0};
}

static inline float part_of(const struct feature *feature, float value) {
    return feature->part == PART_VALUE || !isfinite(value) ? value
                                                           : feature_value(feature->part, value);
}

void encoder_raw(const struct encoder *encoder, const struct raw_rows *rows, size_t row,
                 float *positions) {
    const struct features features = encoder->model->features;
    for (int i = 0; i < features.count; i++) {
        const struct encoder_feature *own = &encoder->features[i];
        if (feature_is_statistic(&features.items[i])) {
            const char *const *texts = rows->categories + row * encoder->category_count;
            positions[i] = statistic_value(&features.items[i], &features.alphabet,
                                           texts[own->index], texts[own->partner]);
            continue;
        }
        if (!own->buckets) {
            const size_t at = row * encoder->number_count + own->index;
            const double value = rows->doubles ? rows->doubles[at] : rows->numbers[at];
            positions[i] = part_of(&features.items[i], (float)(value - own->origin));
            continue;
        }
        const char *text = rows->categories[row * encoder->category_count + own->index];
        const struct bucket *bucket = text ? find_bucket(own, text, key_of(text)) : NULL;
        positions[i] =
            bucket && bucket->text ? bucket->position : (float)(features.items[i].slots - 1);
    }
    encoder->kernels->positions(encoder->numbers, encoder->numeric_count, positions);
}

void encoder_columns(const struct encoder *encoder, const struct dataset *dataset, size_t row,
                     float *positions) {
    const struct features features = encoder->model->features;
    for (int i = 0; i < features.count; i++) {
        const struct feature *feature = &features.items[i];
        const float value =
            feature_is_statistic(feature)
                ? statistic_value(feature, &features.alphabet,
                                  dataset_text(dataset, feature->input, row),
                                  dataset_text(dataset, feature_partner(feature), row))
                : dataset->columns[feature->input][row];
        positions[i] = feature->knots ? part_of(feature, value) : feature_position(feature, value);
    }
    encoder->kernels->positions(encoder->numbers, encoder->numeric_count, positions);
}
