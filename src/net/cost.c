#include "net/layer.h"

/* Adding or pooling a value, beside taking it through a transform of Winograd's. */
static const double READ_VALUE = 0.2;

void cost_of_reading(const struct network *network, const struct layer *layer, struct cost *cost) {
    cost->batch.values +=
        READ_VALUE * (double)shape_size(network_source_shape(network, layer->sources[0]));
}

struct cost network_cost(const struct network *network) {
    struct cost cost = {.features = network->slots ? network->input.channels : 0};
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        const bool picture = layer->shape.height > 1 || layer->shape.width > 1;
        *(picture ? &cost.pixel_values : &cost.values) += (double)shape_size(layer->shape);
        cost.weights += (double)layer->weight_count;
        if (layer_is_hidden_matrix(network, layer))
            cost.muon_products += (double)layer->weight_count * layer->units;
        if (i == 0 || !layer_absorbs_next(network, layer - 1))
            layer_type(layer)->cost(network, layer, &cost);
    }
    return cost;
}

double network_products(const struct network *network) {
    return network_cost(network).products;
}
