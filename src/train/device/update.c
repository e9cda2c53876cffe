/* The optimisers' ops: what tensor.c and embedding.c do on the processor. */
#include "train/device/device_job.h"

enum { SCALE_PARTS = 16 };

static word multiply(const struct flow *flow, struct op op) {
    op.out = plan_zeros(flow->plan, (size_t)op.product.rows * op.product.columns);
    flow_add(flow, op);
    return op.out;
}

static word orthogonalise(const struct flow *flow, const struct tensor *tensor, word x) {
    const size_t size = tensor->columns, rows = tensor->count / size;
    for (int iteration = 0; iteration < MUON_ITERATIONS; iteration++) {
        struct op gram = flow_product(flow, x, x, size, rows, size);
        gram.product.a_rows.stride = 1;
        gram.product.a_depth.stride = (word)size;
        struct op factor = flow_op(flow, OP_MUON_FACTOR, size * size);
        factor.muon = (struct op_muon){(word)size, MUON_A, MUON_B, MUON_C, UPDATE_EPSILON};
        factor.in[0] = multiply(flow, gram);
        factor.in[1] =
            multiply(flow, flow_product(flow, factor.in[0], factor.in[0], size, size, size));
        if (iteration == 0) {
            struct op squares = flow_op(flow, OP_SQUARES, size);
            squares.in[0] = factor.in[0];
            factor.in[2] = squares.out = plan_zeros(flow->plan, size);
            flow_add(flow, squares);
        }
        factor.out = plan_zeros(flow->plan, size * size);
        flow_add(flow, factor);
        x = multiply(flow, flow_product(flow, x, factor.out, rows, size, size));
    }
    return x;
}

void flow_update(const struct flow *flow, const struct tensor *tensor, word values,
                 struct gradient gradient, float sparsity) {
    static const enum op_rule RULES[] = {[OPTIMIZER_MOMENTUM] = RULE_MOMENTUM,
                                         [OPTIMIZER_RMSPROP] = RULE_RMSPROP,
                                         [OPTIMIZER_ADAM] = RULE_ADAM,
                                         [OPTIMIZER_MUON] = RULE_ADAM};
    const struct recipe *recipe = &flow->device_job->learner.job->recipe;
    const bool muon = tensor_uses_muon(tensor, recipe);
    struct op op = flow_op(flow, OP_UPDATE, tensor->count);
    op.update = (struct op_update){muon ? RULE_LOOK_AHEAD : RULES[recipe->optimizer],
                                   tensor->rate,
                                   recipe->weight_decay * tensor->decay,
                                   sparsity,
                                   recipe->momentum,
                                   recipe->square_decay,
                                   UPDATE_EPSILON};
    op.in[0] = gradient.at;
    op.parts = gradient.parts;
    op.part_stride = gradient.part_stride;
    op.out = values;
    op.aside = plan_zeros(flow->plan, 2 * tensor->count);
    flow_add(flow, op);
    if (!muon)
        return;
    op.update = (struct op_update){RULE_PLAIN, .rate = recipe->muon_rate};
    op.in[0] = orthogonalise(flow, tensor, op.aside + op.items);
    op.parts = 1;
    flow_add(flow, op);
}

static word store_floats(const struct flow *flow, const float *values, size_t count) {
    return plan_store(flow->plan, values, count, sizeof(float));
}

void flow_update_embedding(const struct flow *flow, int index, word gradient) {
    const struct embedding_recipe *recipe = &flow->device_job->learner.job->recipe.embedding;
    const struct embedding *embedding = &flow->device_job->learner.layer_states[index].embedding;
    const struct embedded *last = &embedding->features[embedding->feature_count - 1];
    const size_t weights = flow->network->layers[index].weight_count;
    struct op tables = flow_layer_op(flow, OP_TABLES, index);
    tables.items = (word)weights;
    tables.in[0] = flow->layers[index].features;
    tables.in[1] = store_floats(flow, embedding->shapes.values, embedding->shapes.count);
    tables.in[2] = store_floats(flow, embedding->scales.values, embedding->scales.count);
    tables.in[3] = store_floats(flow, embedding->bases, last->basis + last->slots * last->terms);
    tables.in[4] = store_floats(flow, embedding->sizes, weights);
    tables.out = flow->layers[index].weights;
    tables.aside = store_floats(flow, embedding->unscaled, weights);

    struct op shapes = tables;
    shapes.kind = OP_SHAPE_GRADIENT;
    shapes.items = (word)embedding->shapes.count;
    shapes.in[1] = gradient;
    shapes.out = plan_zeros(flow->plan, shapes.items);
    shapes.aside = 0;
    flow_add(flow, shapes);

    struct op scales = shapes;
    scales.kind = OP_SCALE_GRADIENT;
    scales.parts = SCALE_PARTS;
    scales.items = SCALE_PARTS * (word)embedding->feature_count;
    scales.in[2] = tables.aside;
    scales.out = plan_zeros(flow->plan, scales.items);
    flow_add(flow, scales);

    flow_update(flow, &embedding->shapes, tables.in[1], (struct gradient){shapes.out, 1, 0}, 0);
    flow_update(flow, &embedding->scales, tables.in[2],
                (struct gradient){scales.out, SCALE_PARTS, (word)embedding->feature_count},
                recipe->scale_rate * recipe->sparsity);
    flow_add(flow, tables);
}
