/* What a layer's integers stand for. */
#include "export/integer/compiler.h"

/* A sum over more inputs than this could pass 31 bits. */
enum { SAFE_INPUTS = 2048, PIXEL_FACTOR = 64 };

struct value source_value(struct compiler *compiler, int source) {
    if (source != NETWORK_INPUT)
        return compiler->values[source];
    if (!compiler->model->schema.image.height)
        return compiler->input;
    const int room = new_room(compiler, compiler->program->inputs);
    put_step(compiler, CODE_pixels, room);
    put_word(compiler, (double)compiler->program->inputs);
    return (struct value){room, 1.0 / (255 * PIXEL_FACTOR)};
}

/* Calibration saw only some rows. A table has longer tails than that, and anomalies far longer. */
double layer_unit(const struct compiler *compiler, const struct layer *layer) {
    const struct model *model = compiler->model;
    const double headroom = model->schema.task == TASK_ANOMALY ? 8 : model->features.count ? 2 : 1;
    const bool flat = model->network.layers[layer->last_reader].kind == LAYER_DENSE;
    const double crowding = flat ? MAX(1, (double)shape_size(layer->shape) / SAFE_INPUTS) : 1;
    return unit_for(size_of_reach(layer->reach) * headroom * crowding);
}

double weight_scale(const float *weights, size_t count, size_t stride) {
    double largest = 1e-30;
    for (size_t i = 0; weights && i < count; i++)
        largest = MAX(largest, fabsf(weights[i * stride]));
    return largest / WEIGHT_LIMIT;
}
