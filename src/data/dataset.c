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

void dataset_free(struct dataset *dataset) {
    for (size_t i = 0; i < dataset->owned_count; i++)
        free(dataset->owned[i]);
    free(dataset->owned);
    *dataset = (struct dataset){0};
}
