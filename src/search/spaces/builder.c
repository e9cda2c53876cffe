#include "search/spaces/builder.h"

int build_layer(struct builder *builder, struct layer_plan plan) {
    struct network *network = &builder->network;
    if (builder->status == SAEP_OK)
        builder->status = network_append(network, plan, builder->error);
    if (builder->status != SAEP_OK)
        return NETWORK_INPUT;
    network->layers[network->layer_count - 1].round = builder->round;
    return network->layer_count - 1;
}

int build_on(struct builder *builder, int source, enum layer_kind kind, int units,
             enum activation activation) {
    return build_layer(builder, (struct layer_plan){kind, activation, units, 1, &source});
}

int build_input(struct builder *builder, int embedding_units) {
    if (!builder->network.slots)
        return NETWORK_INPUT;
    return build_on(builder, NETWORK_INPUT, LAYER_EMBED, embedding_units, ACTIVATION_NONE);
}

int build_frozen(struct builder *builder, const struct network *from, int layer) {
    int placed = NETWORK_INPUT;
    if (builder->status == SAEP_OK)
        builder->status = network_merge(&builder->network, from, layer, &placed, builder->error);
    return builder->status == SAEP_OK ? placed : NETWORK_INPUT;
}

struct shape built_shape(const struct builder *builder, int layer) {
    return network_source_shape(&builder->network, layer);
}

/* Fitted to timings of both spaces. */
static const double VALUE_COST = 60, FEATURE_COST = 400, PARAMETER_COST = 60, MUON_COST = 12,
                    STEP_COST = 2e5, CONVOLUTION_SHARE = 0.3, PIXEL_VALUE_COST = 150;

double step_cost(const struct network *network, const struct recipe *recipe) {
    double row = network->slots ? FEATURE_COST * network->input.channels : 0, fixed = STEP_COST;
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        const double pixels = (double)layer->shape.height * layer->shape.width;
        const double weights = (double)layer->weight_count;
        row += (pixels > 1 ? PIXEL_VALUE_COST : VALUE_COST) * pixels * layer->shape.channels;
        fixed += PARAMETER_COST * weights;
        if (layer->kind == LAYER_EMBED)
            continue;
        row += 6 * weights * pixels * (layer->kind == LAYER_CONVOLUTION ? CONVOLUTION_SHARE : 1);
        if (recipe->optimizer == OPTIMIZER_MUON && i < network->layer_count - 1)
            fixed += MUON_COST * weights * layer->units;
    }
    return fixed + row * recipe->batch;
}
