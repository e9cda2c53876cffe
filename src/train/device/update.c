/* The optimisers' ops: what tensor.c and embedding.c do on the processor. */
#include "train/device/flow.h"

enum { SCALE_PARTS = 16 };

_Static_assert((int)RULE_NESTEROV == UPDATE_NESTEROV && (int)OP_HARD_SWISH + 1 == ACTIVATION_COUNT,
               "ops.h");

static word multiplied(const struct flow *flow, struct op product) {
    const size_t count = (size_t)product.product.rows * product.product.columns;
    struct op alone = product;
    product_arrange(flow, &alone, true);
    return flow_emit(flow, alone.parts == 1 ? alone : product_whole(flow, product), count);
}

static word sum_of_squares(const struct flow *flow, word matrix, size_t size) {
    struct op columns = column_sums_op(flow, matrix, size, size, size);
    columns.in[1] = matrix;
    return flow_emit(flow, column_sums_op(flow, flow_emit(flow, columns, size), size, 1, size), 1);
}

static word orthogonalise(const struct flow *flow, const struct tensor *tensor, word x) {
    const size_t size = tensor->columns, rows = tensor->count / size;
    for (int iteration = 0; iteration < MUON_ITERATIONS; iteration++) {
        struct op gram = flow_product(flow, x, x, size, rows, size);
        gram.product.a = gram.product.b;
        struct op factor = flow_op(flow, OP_MUON_FACTOR, size * size);
        factor.muon = (struct op_muon){(word)size, MUON_A, MUON_B, MUON_C, UPDATE_EPSILON};
        factor.in[0] = multiplied(flow, gram);
        factor.in[1] =
            multiplied(flow, flow_product(flow, factor.in[0], factor.in[0], size, size, size));
        factor.in[2] = iteration ? 0 : sum_of_squares(flow, factor.in[0], size);
        const word polynomial = flow_emit(flow, factor, size * size);
        x = multiplied(flow, flow_product(flow, x, polynomial, rows, size, size));
    }
    return x;
}

void flow_update(const struct flow *flow, const struct tensor *tensor, word values,
                 struct parts gradient, float sparsity) {
    const struct recipe *recipe = &flow->learner->job->recipe;
    struct op op = flow_op(flow, OP_UPDATE, tensor->count);
    op.update = (struct op_update){tensor_rule(tensor, recipe),
                                   tensor->rate,
                                   recipe->weight_decay * tensor->decay,
                                   sparsity,
                                   recipe->momentum,
                                   recipe->square_decay,
                                   UPDATE_EPSILON};
    op.in[0] = gradient.at;
    op.parts = gradient.count;
    op.part_stride = gradient.stride;
    op.out = values;
    op.aside = graph_zeros(flow->graph, 2 * tensor->count);
    flow_add(flow, op);
    if (op.update.rule != RULE_NESTEROV)
        return;
    op.update = (struct op_update){RULE_PLAIN, .rate = recipe->muon_rate};
    op.in[0] = orthogonalise(flow, tensor, op.aside + op.items);
    op.parts = 1;
    flow_add(flow, op);
}

static word store_floats(const struct flow *flow, const float *values, size_t count) {
    return graph_store(flow->graph, values, count, sizeof(float));
}

void flow_update_embedding(const struct flow *flow, int index, struct op tables, word gradient) {
    const struct embedding_recipe *recipe = &flow->learner->job->recipe.embedding;
    const struct embedding *embedding = &flow->learner->layers[index].embedding;
    const struct embedded *last = &embedding->features[embedding->feature_count - 1];
    tables.kind = OP_TABLES;
    tables.in[1] = store_floats(flow, embedding->shapes.values, embedding->shapes.count);
    tables.in[2] = store_floats(flow, embedding->scales.values, embedding->scales.count);
    tables.in[3] = store_floats(flow, embedding->bases, last->basis + last->slots * last->terms);
    tables.in[4] = store_floats(flow, embedding->sizes, tables.items);
    tables.out = flow->layers[index].weights;
    tables.aside = store_floats(flow, embedding->unscaled, tables.items);

    struct op shapes = tables;
    shapes.kind = OP_SHAPE_GRADIENT;
    shapes.items = (word)embedding->shapes.count;
    shapes.in[1] = gradient;
    shapes.aside = 0;
    shapes.out = flow_emit(flow, shapes, shapes.items);

    struct op scales = shapes;
    scales.kind = OP_SCALE_GRADIENT;
    scales.parts = SCALE_PARTS;
    scales.items = SCALE_PARTS * (word)embedding->feature_count;
    scales.in[2] = tables.aside;
    scales.out = flow_emit(flow, scales, scales.items);

    flow_update(flow, &embedding->shapes, tables.in[1], (struct parts){shapes.out, 1, 0}, 0);
    flow_update(flow, &embedding->scales, tables.in[2],
                (struct parts){scales.out, SCALE_PARTS, (word)embedding->feature_count},
                recipe->scale_rate * recipe->sparsity);
    flow_add(flow, tables);
}
