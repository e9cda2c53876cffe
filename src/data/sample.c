#include "data/sample.h"

#include <string.h>

struct sampler {
    struct dataset *sample;
    struct rows rows;
    bool failed;
};

/* An absent array stays absent. */
static void *take(struct sampler *sampler, const void *array, size_t row_bytes) {
    if (!array)
        return NULL;
    char *copy = dataset_allocate(sampler->sample, sampler->rows.count, row_bytes);
    sampler->failed |= !copy;
    for (size_t i = 0; copy && i < sampler->rows.count; i++)
        memcpy(copy + i * row_bytes, (const char *)array + sampler->rows.items[i] * row_bytes,
               row_bytes);
    return copy;
}

saep_status dataset_sample(const struct dataset *dataset, const struct schema *schema,
                           struct rows rows, struct dataset *sample, saep_error *error) {
    *sample = (struct dataset){.rows = rows.count,
                               .targets = {.rows = rows.count,
                                           .classes = dataset->targets.classes,
                                           .task = dataset->targets.task}};
    struct sampler sampler = {sample, rows, false};
    sample->pixels = take(&sampler, dataset->pixels, shape_size(schema->image));
    sample->targets.labels = take(&sampler, dataset->targets.labels, sizeof(int32_t));
    sample->targets.values = take(&sampler, dataset->targets.values, sizeof(float));
    sample->targets.weights = take(&sampler, dataset->targets.weights, sizeof(float));
    sample->groups = take(&sampler, dataset->groups, sizeof(uint32_t));
    sample->times = take(&sampler, dataset->times, sizeof(double));
    if (dataset->columns) {
        sample->columns = dataset_allocate(sample, schema->input_count, sizeof(float *));
        sampler.failed |= !sample->columns;
        for (size_t i = 0; !sampler.failed && i < schema->input_count; i++)
            sample->columns[i] = take(&sampler, dataset->columns[i], sizeof(float));
    }
    return sampler.failed ? FAIL_MEMORY(error) : SAEP_OK;
}
