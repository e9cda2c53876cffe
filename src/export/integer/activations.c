/* The activations that take a step of their own. */
#include "export/integer/compiler.h"

enum { MOST_HARD_BITS = 14 }; /* as in runtime/fixed_hard.h */

static double fraction_bits(double unit) {
    return unit <= 1 && unit > 0x1p-31 ? -ilogb(unit) : NAN;
}

/* MobileNetV3 has channels a hundred times weaker than their neighbours, which the depthwise layer
 * after them makes up for. Only a layer's range is known, but its weights bound each channel's. */
const int8_t *choose_finer(struct compiler *compiler, const struct layer *layer, double source_unit,
                           double unit) {
    const struct network *network = &compiler->model->network;
    const size_t units = (size_t)layer->units, inputs = layer->weight_count / units;
    if (compiler->counting || layer->kind != LAYER_CONVOLUTION || units > MOST_INTEGER_UNITS ||
        layer->activation != ACTIVATION_HARD_SWISH ||
        &network->layers[layer->last_reader] != layer + 1 || layer[1].kind != LAYER_DEPTHWISE)
        return NULL;
    for (size_t k = 0; k < units; k++) {
        double bound = fabsf(layer->biases[k]);
        for (size_t i = 0; i < inputs; i++)
            bound += fabsf(layer->weights[i * units + k]) * ldexp(source_unit, PEAK_BITS);
        const double own = MAX(unit_for(bound), ldexp(1, -MOST_HARD_BITS));
        compiler->finer[k] = (int8_t)(own < unit ? MIN(ilogb(unit / own), INT8_MAX) : 0);
    }
    return compiler->finer;
}

static struct value put_hard(struct compiler *compiler, const struct layer *layer,
                             struct value value) {
    const struct shape shape = layer->shape;
    put_step(compiler, CODE_hard, value.room);
    PUT_WORDS(compiler, (double)shape.height * shape.width, shape.channels, layer->activation);
    if (!put_blanks(compiler, (struct mark){.byte = (size_t)shape.channels}))
        for (size_t k = 0; k < (size_t)shape.channels; k++)
            put_byte(compiler, fraction_bits(value.unit) + finer_bits(value.finer, k));
    if (layer->activation == ACTIVATION_HARD_SIGMOID)
        value.unit = ldexp(1, -MOST_HARD_BITS);
    return value;
}

struct value put_activation(struct compiler *compiler, const struct layer *layer,
                            struct value value) {
    const enum activation activation = layer->activation;
    const double count = (double)shape_size(layer->shape);
    if (activation >= ACTIVATION_HARD_SIGMOID)
        return put_hard(compiler, layer, value);
    if (activation == ACTIVATION_RELU6 ||
        (activation == ACTIVATION_RELU && layer->kind == LAYER_ADD)) {
        put_step(compiler, CODE_clip, value.room);
        PUT_WORDS(compiler, count, activation == ACTIVATION_RELU ? FULL : 6 / value.unit);
    } else if (activation != ACTIVATION_NONE) {
        put_step(compiler, CODE_activate, value.room);
        PUT_WORDS(compiler, count, fraction_bits(value.unit), activation);
    }
    return value;
}
