#include "data/fingerprint.h"

#include "base/random.h"

enum { MOST_ROWS_READ = 16 };

/* NaN has several spellings. */
static uint64_t hash_number(uint64_t key, float value) {
    return isnan(value) ? hash_mix(key, 0) : hash_bytes(key, &value, sizeof value);
}

static uint64_t hash_row(uint64_t key, const struct schema *schema, const struct dataset *dataset,
                         size_t row) {
    if (dataset->pixels) {
        const size_t size = shape_size(schema->image);
        return hash_bytes(key, dataset->pixels + row * size, size);
    }
    for (size_t i = 0, size = dataset->samples ? schema_samples(schema) : 0; i < size; i++)
        key = hash_number(key, dataset->samples[row * size + i]);
    for (size_t i = 0; dataset->columns && i < schema->input_count; i++)
        key = input_passing(&schema->inputs[i]) == PASSED_AS_TEXT
                  ? hash_text(key, dataset_text(dataset, (int)i, row))
                  : hash_number(key, dataset->columns[i][row]);
    return key;
}

uint64_t rows_fingerprint(const struct schema *schema, const struct dataset *dataset,
                          struct rows rows) {
    const size_t count = MIN(rows.count, MOST_ROWS_READ);
    uint64_t key = rows.count;
    for (size_t i = 0; i < count; i++)
        key = hash_row(key, schema, dataset, rows.items[i * rows.count / count]);
    return key;
}
