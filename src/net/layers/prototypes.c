/* One output at each point: the logarithm of its channels' distance from the nearest prototypes.
 * The weights are prototypes[channels][units]; the biases are a factor for each, and then a radius.
 *   u = |factor| * (the sum of |input - prototype| + |radius|) + PROTOTYPE_FLOOR
 *   out = -log(the sum of u^-16) / 16 */
#include "base/maths.h"
#include "net/layer.h"

#include <math.h>

static const double PROTOTYPE_WORK = 10, WEIGHT_WORK = 0.3; /* in the units of batch.values */

static const char *measure(const struct network *network, struct layer *layer) {
    const struct shape in = network_source_shape(network, layer->sources[0]);
    layer->shape = (struct shape){in.height, in.width, 1};
    layer->weight_count = (size_t)in.channels * (size_t)layer->units;
    layer->bias_count = (size_t)layer->units + 1;
    return layer->units ? NULL : "it has no prototypes";
}

static void cost(const struct network *network, const struct layer *layer, struct cost *cost) {
    (void)network;
    const double points = (double)shape_size(layer->shape);
    cost->products += points * (double)layer->weight_count;
    cost->batch.weights += (double)layer->weight_count;
    cost->batch.values +=
        points * (WEIGHT_WORK * (double)layer->weight_count + PROTOTYPE_WORK * layer->units);
}

static struct needs needs(const struct pass *pass) {
    return (struct needs){.scratch = (size_t)pass->layer->units};
}

static void forward(const struct pass *pass) {
    const struct layer *layer = pass->layer;
    const size_t units = (size_t)layer->units, inputs = layer->weight_count / units;
    float *distances = pass->scratch;
    for (size_t row = 0; row < pass->rows * shape_size(layer->shape); row++) {
        pass->kernels->signal->distances(pass_input(pass, 0) + row * inputs, inputs, layer->weights,
                                         units, distances);
        float least = INFINITY, sum = 0;
        for (size_t k = 0; k < units; k++) {
            distances[k] = fabsf(layer->biases[k]) * (distances[k] + fabsf(layer->biases[units])) +
                           PROTOTYPE_FLOOR;
            least = MIN(least, distances[k]);
        }
        for (size_t k = 0; k < units; k++) {
            float share = least / distances[k];
            for (int power = 1; power < PROTOTYPE_POWER; power *= 2)
                share *= share;
            sum += share;
        }
        pass->output[row] = (float)(maths_log(least) - maths_log(sum) / PROTOTYPE_POWER);
    }
}

const struct layer_type PROTOTYPES_LAYER = {"prototypes", 'o',  1,       1,
                                            measure,      cost, forward, .needs = needs};
