/* What a layer's integers stand for. */
#include "export/integer/compiler.h"

/* A sum over more inputs than this could pass 31 bits. */
enum { SAFE_INPUTS = 2048, PIXEL_FACTOR = 64 };
/* And so could one whose weights' sizes add up to more than this. */
enum { SAFE_WEIGHTS = (1 << (31 - PEAK_BITS)) - 1 };

struct value source_value(struct compiler *compiler, int source) {
    if (source != NETWORK_INPUT)
        return compiler->values[source];
    if (!compiler->model->schema.image.height)
        return compiler->input;
    const int room = new_room(compiler, compiler->program->inputs);
    put_step(compiler, CODE_pixels, room);
    put_word(compiler, (double)compiler->program->inputs);
    return (struct value){room, .unit = 1.0 / (255 * PIXEL_FACTOR)};
}

/* The most that the sizes of one unit's weights add up to, as integers. */
static double heaviest_unit(const struct layer *layer) {
    const size_t units = (size_t)layer->units, inputs = layer->weight_count / units;
    double most = 0;
    for (size_t unit = 0; inputs * INT8_MAX > SAFE_WEIGHTS && unit < units; unit++) {
        const double scale = weight_scale(layer->weights + unit, inputs, units);
        double sum = 0;
        for (size_t i = 0; i < inputs; i++)
            sum += round(fabsf(layer->weights[i * units + unit]) / scale);
        most = MAX(most, sum);
    }
    return most;
}

void find_loads(struct compiler *compiler) {
    const struct network *network = &compiler->model->network;
    for (int i = network->layer_count - 1; i >= 0 && !compiler->counting; i--) {
        const struct layer *layer = &network->layers[i];
        /* A pool passes its source's integers on as they are. */
        const double load = layer->kind == LAYER_MAX_POOL ? compiler->loads[i]
                            : is_weighted(layer)          ? heaviest_unit(layer)
                                                          : 0;
        for (const int *source = layer->sources; source < layer->sources + layer->source_count;
             source++)
            if (*source != NETWORK_INPUT)
                compiler->loads[*source] = MAX(compiler->loads[*source], load);
    }
}

/* Calibration saw only some rows. A table has longer tails than that, and anomalies far longer. */
double layer_unit(const struct compiler *compiler, const struct layer *layer) {
    const struct model *model = compiler->model;
    const double headroom = model->schema.task == TASK_ANOMALY ? 8 : model->features.count ? 2 : 1;
    const bool flat = model->network.layers[layer->last_reader].kind == LAYER_DENSE;
    const double weights = compiler->loads[layer - model->network.layers];
    const double inputs = flat ? (double)shape_size(layer->shape) : 0;
    const double crowding = MAX(1, MAX(inputs / SAFE_INPUTS, weights / SAFE_WEIGHTS / headroom));
    return unit_for(size_of_reach(layer->reach) * headroom * crowding);
}

double weight_scale(const float *weights, size_t count, size_t stride) {
    double largest = 1e-30;
    for (size_t i = 0; weights && i < count; i++)
        largest = MAX(largest, fabsf(weights[i * stride]));
    return largest / INT8_MAX;
}
