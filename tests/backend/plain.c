/* The layers as net/layers/ defines them, with none of the library's arithmetic. */
#include "base/memory.h"
#include "suite.h"

#include <math.h>

struct plain {
    const struct network *network;
    size_t rows;
    double **values; /* the input's, then each layer's */
};

static const double *source_row(const struct plain *p, int source, size_t row) {
    return p->values[source + 1] + row * shape_size(network_source_shape(p->network, source));
}

static double embedded(const struct plain *p, const struct layer *layer, size_t row, int at) {
    const float *table = layer->weights;
    for (int feature = 0;; feature++) {
        const int slots = p->network->slots[feature], width = embedding_width(slots, layer->units);
        const double position = source_row(p, NETWORK_INPUT, row)[feature];
        if (at < width) {
            const double low = table[(int)floor(position) * width + at];
            return low +
                   (position - floor(position)) * (table[(int)ceil(position) * width + at] - low);
        }
        at -= width;
        table += slots * width;
    }
}

static double dense(const struct plain *p, const struct layer *layer, size_t row, int unit) {
    double sum = layer->biases[unit];
    const float *weight = layer->weights + unit;
    for (int k = 0; k < layer->source_count; k++) {
        const double *in = source_row(p, layer->sources[k], row);
        for (size_t i = 0; i < shape_size(network_source_shape(p->network, layer->sources[k]));
             i++, weight += layer->units)
            sum += in[i] * *weight;
    }
    return sum;
}

/* Which tap of an output's window lies on an input, or -1. */
static int tap_on(struct window_axis axis, int output, int input) {
    for (int tap = 0; tap < axis.size; tap++)
        if (output * axis.stride - axis.padding + tap * axis.dilation == input)
            return tap;
    return -1;
}

static double spatial(const struct plain *p, const struct layer *layer, size_t row, int at) {
    const struct shape in = network_source_shape(p->network, layer->sources[0]), out = layer->shape;
    const int channel = at % out.channels, x = at / out.channels % out.width,
              y = at / out.channels / out.width;
    const double *picture = source_row(p, layer->sources[0], row);
    double value = layer->kind == LAYER_MAX_POOL ? -INFINITY
                   : layer->bias_count           ? layer->biases[channel]
                                                 : 0;
    for (int pixel = 0; pixel < in.height * in.width; pixel++, picture += in.channels) {
        const int down = tap_on(layer->window.down, y, pixel / in.width);
        const int across = down < 0 ? -1 : tap_on(layer->window.across, x, pixel % in.width);
        const int tap = down * layer->window.across.size + across;
        if (layer->kind == LAYER_GLOBAL_MEAN)
            value += picture[channel] / (in.height * in.width);
        else if (across < 0)
            continue;
        else if (layer->kind == LAYER_MAX_POOL)
            value = fmax(value, picture[channel]);
        else if (layer->kind == LAYER_DEPTHWISE)
            value += picture[channel] * layer->weights[tap * in.channels + channel];
        else
            for (int i = 0; i < in.channels; i++)
                value +=
                    picture[i] * layer->weights[(tap * in.channels + i) * out.channels + channel];
    }
    return value;
}

static double sum_before_activation(const struct plain *p, const struct layer *layer, size_t row,
                                    int at) {
    const double *first = source_row(p, layer->sources[0], row);
    switch (layer->kind) {
    case LAYER_EMBED:
        return embedded(p, layer, row, at);
    case LAYER_DENSE:
        return dense(p, layer, row, at);
    case LAYER_ADD:
        return first[at] + source_row(p, layer->sources[1], row)[at];
    case LAYER_GATE:
        return first[at] * source_row(p, layer->sources[1], row)[at % layer->shape.channels];
    default:
        return spatial(p, layer, row, at);
    }
}

static double value_of(const struct plain *p, const struct layer *layer, size_t row, int at) {
    const double x = sum_before_activation(p, layer, row, at);
    const double smooth = 1 / (1 + exp(-x)), hard = fmin(fmax(x + 3, 0), 6) / 6;
    const double values[ACTIVATION_COUNT] = {
        x, fmax(0, x), smooth, x * smooth, fmin(fmax(x, 0), 6), hard, x * hard};
    return values[layer->activation];
}

static double loss_of(const struct targets *targets, uint32_t row, const double *outputs) {
    double total = 0;
    for (int k = 0; k < targets->classes; k++)
        total += exp(outputs[k]);
    return targets->weights[row] * (targets->classes
                                        ? log(total) - outputs[targets->labels[row]]
                                        : pow(outputs[0] - targets->values[row], 2) / 2);
}

double plain_forward(const struct network *network, const struct examples *examples,
                     struct rows rows, float *outputs) {
    const int head = network->layer_count - 1;
    const struct plain p = {network, rows.count, NEW(double *, (size_t)head + 2)};
    for (int i = NETWORK_INPUT; i <= head; i++) {
        const size_t size = shape_size(network_source_shape(network, i));
        double *values = p.values[i + 1] = NEW(double, rows.count *size);
        for (size_t at = 0; at < rows.count * size; at++) {
            const size_t from = rows.items[at / size] * size + at % size;
            values[at] = i >= 0 ? value_of(&p, &network->layers[i], at / size, (int)(at % size))
                         : examples->pixels ? examples->pixels[from] / 255.0
                                            : examples->floats[from];
            if (i == head && outputs)
                outputs[at] = (float)values[at];
        }
    }
    double loss = 0;
    for (size_t row = 0; row < rows.count; row++)
        loss += loss_of(&examples->targets, rows.items[row], source_row(&p, head, row));
    for (int i = 0; i < head + 2; i++)
        free(p.values[i]);
    free(p.values);
    return loss / (double)rows.count;
}
