/* At each point, the channels over their root mean square, so that distances between points compare
 * their directions and not their sizes.
 *   out = input / sqrt(the mean of input^2 + DIRECTION_FLOOR) */
#include "net/layer.h"

#include <math.h>

static const char *measure(const struct network *network, struct layer *layer) {
    layer->shape = network_source_shape(network, layer->sources[0]);
    return NULL;
}

static void forward(const struct pass *pass) {
    const struct elementwise_kernels *kernels = pass->kernels->elementwise;
    const size_t channels = (size_t)pass->layer->shape.channels;
    for (size_t at = 0; at < pass->rows * shape_size(pass->layer->shape); at += channels) {
        const float *point = pass_input(pass, 0) + at;
        const float square = kernels->dot(point, point, channels) / (float)channels;
        kernels->scale(point, 1 / sqrtf(square + DIRECTION_FLOOR), pass->output + at, channels);
    }
}

const struct layer_type DIRECTION_LAYER = {"direction",       'r', 1, 1, measure, cost_of_reading,
                                           .forward = forward};
