/* ResNets whose shortcuts are strided convolutions. Those that pool first (the d and t forms) treat
 * the edge of an odd map in a way that no layer here does. */
#include "io/backbone/families.h"

enum { STAGES = 4 };

static saep_status convolve(struct assembler *to, const char *name, const char *norm,
                            enum activation activation, int stride, saep_error *error) {
    return assemble_module(to, (struct module){LAYER_CONVOLUTION, name, norm, activation, stride},
                           error);
}

static saep_status build_stem(struct assembler *to, saep_error *error) {
    if (assembler_has(to, "conv1.0")) {
        TRY(convolve(to, "conv1.0", "conv1.1", ACTIVATION_RELU, 2, error));
        TRY(convolve(to, "conv1.3", "conv1.4", ACTIVATION_RELU, 1, error));
        TRY(convolve(to, "conv1.6", "bn1", ACTIVATION_RELU, 1, error));
    } else {
        TRY(convolve(to, "conv1", "bn1", ACTIVATION_RELU, 2, error));
    }
    return assemble_plain(
        to, (struct layer_plan){LAYER_MAX_POOL, .window = {{3, 2, 1, 1}, {3, 2, 1, 1}}}, 0, error);
}

static saep_status build_block(struct assembler *to, bool bottleneck, int stride,
                               saep_error *error) {
    int shortcut = to->last;
    TRY(convolve(to, "conv1", "bn1", ACTIVATION_RELU, bottleneck ? 1 : stride, error));
    if (bottleneck) {
        TRY(convolve(to, "conv2", "bn2", ACTIVATION_RELU, stride, error));
        TRY(convolve(to, "conv3", "bn3", ACTIVATION_NONE, 1, error));
    } else {
        TRY(convolve(to, "conv2", "bn2", ACTIVATION_NONE, 1, error));
    }
    if (stride > 1 || assembler_has(to, "downsample.0")) {
        const int branch = to->last;
        to->last = shortcut;
        TRY(convolve(to, "downsample.0", "downsample.1", ACTIVATION_NONE, stride, error));
        shortcut = to->last;
        to->last = branch;
    }
    return assemble_plain(to, (struct layer_plan){LAYER_ADD, .activation = ACTIVATION_RELU},
                          shortcut, error);
}

saep_status resnet_build(struct assembler *to, saep_error *error) {
    const bool bottleneck = assembler_has(to, "layer1.0.conv3");
    TRY(build_stem(to, error));
    for (int stage = 1; stage <= STAGES; stage++)
        for (int block = 0;; block++) {
            snprintf(to->block, sizeof to->block, "layer%d.%d.", stage, block);
            if (block && !assembler_has(to, "conv1"))
                break;
            TRY(build_block(to, bottleneck, stage > 1 && !block ? 2 : 1, error));
        }
    return assemble_global_mean(to, error);
}
