/* The embedding layer, and its tables as scale * (basis * coefficients + sizes . local).
 * in[0] is always the features' descriptions. */

typedef GLOBAL const struct op_feature *feature;

enum array { OF_WEIGHTS, OF_SHAPES, OF_OUTPUTS };

#define FEATURE(index) (AT(const struct op_feature, op->in[0]) + (index))

/* Whose part of an array holds this index. */
FUNCTION word feature_at(floats memory, operation op, enum array array, word index) {
    word low = 0, high = op->layer.features;
    while (high - low > 1) {
        const word middle = (low + high) / 2;
        const feature f = FEATURE(middle);
        if ((array == OF_WEIGHTS ? f->weight : array == OF_SHAPES ? f->shape : f->output) <= index)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* in: positions, tables. */
FUNCTION void embed(floats memory, operation op, word item) {
    const word output = item % op->layer.width, which = feature_at(memory, op, OF_OUTPUTS, output);
    const feature f = FEATURE(which);
    const float position = INPUT(1)[item / op->layer.width * op->layer.features + which];
    const word slot = (word)position;
    const float part = position - slot;
    const floats low = INPUT(2) + f->weight + slot * f->width + (output - f->output);
    apply_activation(memory, op, item,
                     quad_of(part > 0 ? *low + part * (low[f->width] - *low) : *low), 1);
}

/* Each weight looks through the batch, as atomic additions would have no fixed order.
 * in: positions, the output's gradient. */
FUNCTION void embed_gradient(floats memory, operation op, word item) {
    const word which = feature_at(memory, op, OF_WEIGHTS, item);
    const feature f = FEATURE(which);
    const float slot = (item - f->weight) / f->width;
    const floats gradients = INPUT(2) + f->output + (item - f->weight) % f->width;
    float sum = 0;
    UNROLL_SOME
    for (word row = 0; row < op->rows; row++)
        sum += relu(1 - fabs(INPUT(1)[row * op->layer.features + which] - slot)) *
               gradients[row * op->layer.width];
    memory[op->out + item] = sum;
}

/* in: the tables' gradient, scales, bases, sizes. */
FUNCTION void shape_gradient(floats memory, operation op, word item) {
    const word which = feature_at(memory, op, OF_SHAPES, item);
    const feature f = FEATURE(which);
    const word own = item - f->shape, term = own / f->width;
    const floats table = INPUT(1) + f->weight;
    float sum = 0;
    if (term < f->terms) {
        for (word slot = 0; slot < f->slots; slot++)
            sum += INPUT(3)[f->basis + slot * f->terms + term] *
                   table[slot * f->width + own % f->width];
    } else {
        const word cell = own - f->terms * f->width;
        sum = INPUT(4)[f->weight + cell] * table[cell];
    }
    memory[op->out + item] = sum * INPUT(2)[which];
}

/* in: the tables' gradient, the tables before scaling. out: [parts][features]. */
FUNCTION void scale_gradient(floats memory, operation op, word item) {
    const feature f = FEATURE(item % op->layer.features);
    float sum = 0;
    for (word cell = item / op->layer.features; cell < f->slots * f->width; cell += op->parts)
        sum += INPUT(1)[f->weight + cell] * INPUT(2)[f->weight + cell];
    memory[op->out + item] = sum;
}

/* in: shapes, scales, bases, sizes. aside: the tables before scaling. */
FUNCTION void make_tables(floats memory, operation op, word item) {
    const word which = feature_at(memory, op, OF_WEIGHTS, item);
    const feature f = FEATURE(which);
    const word cell = item - f->weight;
    const floats shape = INPUT(1) + f->shape;
    const floats basis = INPUT(3) + f->basis + cell / f->width * f->terms;
    float sum = INPUT(4)[item] * shape[f->terms * f->width + cell];
    for (word term = 0; term < f->terms; term++)
        sum += basis[term] * shape[term * f->width + cell % f->width];
    memory[op->aside + item] = sum;
    memory[op->out + item] = sum * INPUT(2)[which];
}
