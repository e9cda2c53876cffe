/* MobileNets. A block's kind is told by the names of its modules. */
#include "io/backbone/families.h"

struct family {
    const char *strides; /* of each stage's first block */
    enum activation activation;
    int relu_stages;  /* so many at the start have a plain ReLU instead */
    bool is_v1;       /* whose separable block ends in the activation, and has no shortcut */
    bool pools_first; /* before the head's layer */
};

struct block {
    const struct family *family;
    enum activation activation;
    int stride;
};

static saep_status convolve(struct assembler *to, const char *name, const char *norm,
                            enum activation activation, saep_error *error) {
    return assemble_module(to, (struct module){LAYER_CONVOLUTION, name, norm, activation, 1},
                           error);
}

static saep_status dense(struct assembler *to, const char *name, const char *norm,
                         enum activation activation, saep_error *error) {
    return assemble_module(to, (struct module){LAYER_DENSE, name, norm, activation, 1}, error);
}

/* The module that has the block's stride. */
static saep_status slide(struct assembler *to, enum layer_kind kind, const char *name,
                         const char *norm, const struct block *block, saep_error *error) {
    return assemble_module(to, (struct module){kind, name, norm, block->activation, block->stride},
                           error);
}

/* Only V3 has it. In another family the tensors are left over, as their activations are unknown. */
static saep_status squeeze_and_excite(struct assembler *to, const struct block *block,
                                      saep_error *error) {
    const int values = to->last;
    if (block->family->activation != ACTIVATION_HARD_SWISH || !assembler_has(to, "se.conv_reduce"))
        return SAEP_OK;
    TRY(assemble_global_mean(to, error));
    TRY(dense(to, "se.conv_reduce", NULL, ACTIVATION_RELU, error));
    TRY(dense(to, "se.conv_expand", NULL, ACTIVATION_HARD_SIGMOID, error));
    return assemble_plain(to, (struct layer_plan){.kind = LAYER_GATE}, values, error);
}

static saep_status build_separable(struct assembler *to, const struct block *block,
                                   saep_error *error) {
    TRY(slide(to, LAYER_DEPTHWISE, "conv_dw", "bn1", block, error));
    TRY(squeeze_and_excite(to, block, error));
    return convolve(to, "conv_pw", "bn2",
                    block->family->is_v1 ? block->activation : ACTIVATION_NONE, error);
}

static saep_status build_inverted(struct assembler *to, const struct block *block,
                                  saep_error *error) {
    TRY(convolve(to, "conv_pw", "bn1", block->activation, error));
    TRY(slide(to, LAYER_DEPTHWISE, "conv_dw", "bn2", block, error));
    TRY(squeeze_and_excite(to, block, error));
    return convolve(to, "conv_pwl", "bn3", ACTIVATION_NONE, error);
}

static saep_status build_fused(struct assembler *to, const struct block *block, saep_error *error) {
    TRY(slide(to, LAYER_CONVOLUTION, "conv_exp", "bn1", block, error));
    return convolve(to, "conv_pwl", "bn2", ACTIVATION_NONE, error);
}

static saep_status build_universal(struct assembler *to, const struct block *block,
                                   saep_error *error) {
    const bool middle = assembler_has(to, "dw_mid.conv");
    if (assembler_has(to, "dw_start.conv") || (!middle && block->stride > 1))
        TRY(assemble_module(to,
                            (struct module){LAYER_DEPTHWISE, "dw_start.conv", "dw_start.bn",
                                            ACTIVATION_NONE, middle ? 1 : block->stride},
                            error));
    TRY(convolve(to, "pw_exp.conv", "pw_exp.bn", block->activation, error));
    if (middle)
        TRY(slide(to, LAYER_DEPTHWISE, "dw_mid.conv", "dw_mid.bn", block, error));
    return convolve(to, "pw_proj.conv", "pw_proj.bn", ACTIVATION_NONE, error);
}

static saep_status build_plain(struct assembler *to, const struct block *block, saep_error *error) {
    return slide(to, LAYER_CONVOLUTION, "conv", "bn1", block, error);
}

/* The first row whose module is there. */
static const struct block_kind {
    const char *module;
    saep_status (*build)(struct assembler *to, const struct block *block, saep_error *error);
    bool residual;
} BLOCK_KINDS[] = {{"conv_exp", build_fused, true},
                   {"conv_pwl", build_inverted, true},
                   {"conv_dw", build_separable, true},
                   {"pw_exp.conv", build_universal, true},
                   {"conv", build_plain, false}};

static const struct block_kind *kind_of_block(const struct assembler *to) {
    for (size_t i = 0; i < COUNT_OF(BLOCK_KINDS); i++)
        if (assembler_has(to, BLOCK_KINDS[i].module))
            return &BLOCK_KINDS[i];
    return NULL;
}

static saep_status build_stage(struct assembler *to, const struct family *family, int stage,
                               saep_error *error) {
    struct block block = {family,
                          stage < family->relu_stages ? ACTIVATION_RELU : family->activation,
                          family->strides[stage] - '0'};
    for (int place = 0;; place++, block.stride = 1) {
        snprintf(to->block, sizeof to->block, "blocks.%d.%d.", stage, place);
        const struct block_kind *kind = kind_of_block(to);
        if (!kind)
            return place ? SAEP_OK
                         : FAIL(error, SAEP_BAD_MODEL, "there are no tensors %s*", to->block);
        const int input = to->last;
        TRY(kind->build(to, &block, error));
        const struct layer *layers = to->network->layers;
        if (kind->residual && !family->is_v1 && block.stride == 1 &&
            layers[input].shape.channels == layers[to->last].shape.channels)
            TRY(assemble_plain(to, (struct layer_plan){.kind = LAYER_ADD}, input, error));
    }
}

static saep_status build(struct assembler *to, struct family family, saep_error *error) {
    TRY(assemble_module(
        to, (struct module){LAYER_CONVOLUTION, "conv_stem", "bn1", family.activation, 2}, error));
    for (int stage = 0; family.strides[stage]; stage++)
        TRY(build_stage(to, &family, stage, error));
    to->block[0] = '\0';
    if (!family.pools_first && (!family.is_v1 || assembler_has(to, "conv_head")))
        TRY(convolve(to, "conv_head", "bn2", family.activation, error));
    TRY(assemble_global_mean(to, error));
    if (!family.pools_first)
        return SAEP_OK;
    return dense(to, "conv_head", assembler_has(to, "norm_head") ? "norm_head" : NULL,
                 family.activation, error);
}

saep_status mobilenet_v1_build(struct assembler *to, saep_error *error) {
    return build(to, (struct family){"12222", ACTIVATION_RELU6, .is_v1 = true}, error);
}

saep_status mobilenet_v2_build(struct assembler *to, saep_error *error) {
    return build(to, (struct family){"1222121", .activation = ACTIVATION_RELU6}, error);
}

saep_status mobilenet_v3_small_build(struct assembler *to, saep_error *error) {
    return build(to, (struct family){"222121", ACTIVATION_HARD_SWISH, 2, .pools_first = true},
                 error);
}

saep_status mobilenet_v3_large_build(struct assembler *to, saep_error *error) {
    return build(to, (struct family){"1222121", ACTIVATION_HARD_SWISH, 3, .pools_first = true},
                 error);
}

saep_status mobilenet_v4_build(struct assembler *to, saep_error *error) {
    return build(to, (struct family){"22221", ACTIVATION_RELU, .pools_first = true}, error);
}
