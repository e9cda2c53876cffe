/* Laying out a device's memory, and ordering ops into launches. */
#ifndef SAEP_TRAIN_DEVICE_GRAPH_H
#define SAEP_TRAIN_DEVICE_GRAPH_H

#include "train/device/device.h"
#include "train/device/plugin.h"

struct op_list {
    struct placed_op *ops;
    size_t count, capacity;
    struct launch *launches;
    size_t launch_count;
};

/* Without a device a graph only measures. The first failure sticks, and later calls do nothing. */
struct graph {
    struct device *device;
    size_t used, limit; /* words */
    saep_status status;
    saep_error *error; /* never NULL */
    struct region *regions;
    size_t region_count, region_capacity;
    struct op_list programs[PROGRAM_COUNT];
};

/* Takes `words` of the device, which `graph_free` gives back. */
struct graph graph_begin(struct device *device, size_t words, saep_error *error);
struct graph graph_measure(saep_error *error);
void graph_free(struct graph *graph);

word graph_zeros(struct graph *graph, size_t words);
word graph_store(struct graph *graph, const void *items, size_t count,
                 size_t size); /* NULL gives 0 */
void graph_write(struct graph *graph, word at, const void *from, size_t bytes);
void graph_read(struct graph *graph, word at, void *to, size_t bytes);

/* NULL, with the status set, on failure. */
void *graph_host_zeros(struct graph *graph, size_t count, size_t size);

/* Ops take effect as if in the order of adding. Each goes into the first level that this allows,
 * judging by the arrays that it names, so that jobs, and independent layers, share launches. */
void graph_add(struct graph *graph, enum program program, struct op op);

/* Sends the ops added so far to the device, replacing that program. */
void graph_record(struct graph *graph, enum program program);
void graph_replay(struct graph *graph, enum program program, word times);

static inline word divide_up(size_t count, size_t size) {
    return (word)((count + size - 1) / size);
}

static inline word tile_columns(const struct op_product *product) {
    return product->columns > THIN_COLUMNS ? 2 * THIN_COLUMNS : THIN_COLUMNS;
}

static inline word product_tiles(const struct op_product *product) {
    return divide_up(product->rows, TILE_AREA / tile_columns(product)) *
           divide_up(product->columns, tile_columns(product));
}

#endif
