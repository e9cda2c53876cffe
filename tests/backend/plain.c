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

static double spatial(const struct plain *p, const struct layer *layer, size_t row, int at) {
    const struct shape in = network_source_shape(p->network, layer->sources[0]), out = layer->shape;
    const int channel = at % out.channels, x = at / out.channels % out.width,
              y = at / out.channels / out.width;
    const double *picture = source_row(p, layer->sources[0], row);
    double value = layer->kind == LAYER_MAX_POOL ? -INFINITY
                   : layer->bias_count           ? layer->biases[channel]
                                                 : 0;
    for (int pixel = 0; pixel < in.height * in.width; pixel++, picture += in.channels) {
        const int down = pixel / in.width, across = pixel % in.width;
        if (layer->kind == LAYER_GLOBAL_MEAN)
            value += picture[channel] / (in.height * in.width);
        else if (layer->kind == LAYER_MAX_POOL && down / 2 == y && across / 2 == x)
            value = fmax(value, picture[channel]);
        else if (layer->kind == LAYER_CONVOLUTION && abs(down - y) <= 1 && abs(across - x) <= 1)
            for (int i = 0, tap = 3 * (down - y + 1) + across - x + 1; i < in.channels; i++)
                value +=
                    picture[i] * layer->weights[(tap * in.channels + i) * out.channels + channel];
    }
    return value;
}

static double value_of(const struct plain *p, const struct layer *layer, size_t row, int at) {
    const double x = layer->kind == LAYER_EMBED   ? embedded(p, layer, row, at)
                     : layer->kind == LAYER_DENSE ? dense(p, layer, row, at)
                     : layer->kind == LAYER_ADD   ? source_row(p, layer->sources[0], row)[at] +
                                                      source_row(p, layer->sources[1], row)[at]
                                                : spatial(p, layer, row, at);
    if (layer->activation <= ACTIVATION_RELU)
        return layer->activation == ACTIVATION_RELU ? fmax(0, x) : x;
    return (layer->activation == ACTIVATION_SILU ? x : 1) / (1 + exp(-x));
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
