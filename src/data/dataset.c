#include "data/dataset.h"

#include "base/memory.h"

#include <string.h>

void **dataset_adopt(struct dataset *dataset, size_t count) {
    if (!memory_reserve(&dataset->owned, &dataset->owned_capacity, dataset->owned_count + count + 1,
                        sizeof *dataset->owned))
        return NULL;
    void **places = dataset->owned + dataset->owned_count;
    dataset->owned_count += count;
    return memset(places, 0, count * sizeof *places);
}

void *dataset_allocate(struct dataset *dataset, size_t count, size_t size) {
    void **place = dataset_adopt(dataset, 1);
    if (place)
        *place = memory_zeroed(count, size);
    return place ? *place : NULL;
}

struct join {
    struct dataset *joined;
    size_t first_rows, second_rows;
    bool failed;
};

/* NULL unless both parts have the array. */
static void *join_rows(struct join *join, const void *first, const void *second, size_t size) {
    if (!first || !second)
        return NULL;
    char *items = dataset_allocate(join->joined, join->joined->rows, size);
    if (!items) {
        join->failed = true;
        return NULL;
    }
    memcpy(items, first, join->first_rows * size);
    memcpy(items + join->first_rows * size, second, join->second_rows * size);
    return items;
}

static const float *join_weights(struct join *join, const float *first, const float *second) {
    if (!first && !second)
        return NULL;
    float *weights = dataset_allocate(join->joined, join->joined->rows, sizeof *weights);
    join->failed |= !weights;
    for (size_t row = 0; weights && row < join->first_rows; row++)
        weights[row] = first ? first[row] : 1;
    for (size_t row = 0; weights && row < join->second_rows; row++)
        weights[join->first_rows + row] = second ? second[row] : 1;
    return weights;
}

/* Each part numbered its own groups, so the second's move past the first's. */
static const uint32_t *join_groups(struct join *join, const uint32_t *first,
                                   const uint32_t *second) {
    uint32_t *groups = join_rows(join, first, second, sizeof *groups), next = 0;
    for (size_t row = 0; groups && row < join->first_rows; row++)
        next = MAX(next, groups[row] + 1);
    for (size_t row = 0; groups && row < join->second_rows; row++)
        groups[join->first_rows + row] += next;
    return groups;
}

saep_status dataset_join(const struct dataset *first, const struct dataset *second,
                         const struct schema *schema, struct dataset *joined, saep_error *error) {
    *joined = (struct dataset){.rows = first->rows + second->rows};
    struct join join = {joined, first->rows, second->rows, false};
    const struct targets *a = &first->targets, *b = &second->targets;
    joined->targets =
        (struct targets){.rows = joined->rows, .classes = a->classes, .task = a->task};
    joined->targets.labels = join_rows(&join, a->labels, b->labels, sizeof *a->labels);
    joined->targets.values = join_rows(&join, a->values, b->values, sizeof *a->values);
    joined->targets.weights = join_weights(&join, a->weights, b->weights);
    joined->pixels = join_rows(&join, first->pixels, second->pixels, shape_size(schema->image));
    joined->groups = join_groups(&join, first->groups, second->groups);
    joined->times = join_rows(&join, first->times, second->times, sizeof *first->times);
    if (first->columns) {
        joined->columns = dataset_allocate(joined, schema->input_count, sizeof *joined->columns);
        join.failed |= !joined->columns;
        for (size_t i = 0; !join.failed && i < schema->input_count; i++)
            joined->columns[i] =
                join_rows(&join, first->columns[i], second->columns[i], sizeof(float));
    }
    if (!join.failed)
        return SAEP_OK;
    dataset_free(joined);
    return FAIL_MEMORY(error);
}

void dataset_free(struct dataset *dataset) {
    for (size_t i = 0; i < dataset->owned_count; i++)
        free(dataset->owned[i]);
    free(dataset->owned);
    *dataset = (struct dataset){0};
}
