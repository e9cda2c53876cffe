/* Products of matrices as ops: who computes them, and in how many parts. */
#include "train/device/flow.h"

enum { WANTED_GROUPS = 512, LEAST_PART_DEPTH = 128, MOST_PARTS = 256 };
/* The library's tiles are larger and fewer, and its parts must be equal and aligned. */
enum { LIBRARY_TILE = 128, LIBRARY_GROUPS = 264, LIBRARY_PART_DEPTH = 512, LIBRARY_LEAST_SIDE = 8 };

struct op flow_product(const struct flow *flow, word a, word b, size_t rows, size_t depth,
                       size_t columns) {
    struct op op = flow_op(flow, OP_PRODUCT, 0);
    op.in[0] = a;
    op.in[1] = b;
    op.parts = 1;
    op.product =
        (struct op_product){(word)rows,
                            (word)columns,
                            (word)depth,
                            .a = {.outer.stride = (word)depth, .depth.stride = 1},
                            .b = {.outer.stride = 1, .depth.stride = (word)columns},
                            .part_depth = (word)depth,
                            .rough = flow->learner->job->recipe.bf16 && flow->device->rounds};
    return op;
}

bool product_is_large(const struct flow *flow, const struct op_product *p) {
    return MIN(p->rows, MIN(p->columns, p->depth)) >= LIBRARY_LEAST_SIDE &&
           (double)p->rows * p->columns * p->depth >= flow->device->large_product;
}

void product_arrange(const struct flow *flow, struct op *op, bool splits) {
    struct op_product *p = &op->product;
    if (p->a.outer.form == AXIS_STRIDED && product_is_large(flow, p))
        op->kind = OP_LIBRARY_PRODUCT;
    if (!splits)
        return;
    if (op->kind == OP_LIBRARY_PRODUCT) {
        const word tiles = divide_up(p->rows, LIBRARY_TILE) * divide_up(p->columns, LIBRARY_TILE);
        for (; 2 * op->parts * tiles <= LIBRARY_GROUPS && p->part_depth >= 2 * LIBRARY_PART_DEPTH &&
               p->part_depth % (2 * LIBRARY_LEAST_SIDE) == 0;
             op->parts *= 2)
            p->part_depth /= 2;
        return;
    }
    const word wanted = WANTED_GROUPS / MAX(product_tiles(p), 1);
    const word parts = CLAMP(MIN(wanted, p->depth / LEAST_PART_DEPTH), 1, MOST_PARTS);
    p->part_depth = divide_up(divide_up(p->depth, parts), TILE_DEPTH) * TILE_DEPTH;
    op->parts = divide_up(p->depth, MAX(p->part_depth, 1));
}

struct op product_whole(const struct flow *flow, struct op op) {
    product_arrange(flow, &op, true);
    if (op.parts == 1 && op.kind == OP_PRODUCT)
        return op;
    const size_t count = (size_t)op.product.rows * op.product.columns;
    op.part_stride = (word)count;
    struct op sum = flow_sum(flow, flow_emit(flow, op, op.parts * count), count, 1);
    sum.parts = op.parts;
    sum.part_stride = op.part_stride;
    return sum;
}

struct op column_sums_op(const struct flow *flow, word matrix, size_t rows, size_t width,
                         size_t chunk_rows) {
    struct op op = flow_op(flow, OP_COLUMN_SUMS, divide_up(rows, chunk_rows) * width);
    op.in[0] = matrix;
    op.picture.channels = (word)width;
    op.sum = (struct op_sum){1, .rows = (word)rows, .chunk_rows = (word)chunk_rows};
    return op;
}
