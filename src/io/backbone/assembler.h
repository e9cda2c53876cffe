/* Turning PyTorch's modules into layers. Each call appends layers that read `last`, and moves it
 * on. */
#ifndef SAEP_IO_BACKBONE_ASSEMBLER_H
#define SAEP_IO_BACKBONE_ASSEMBLER_H

#include "io/backbone/safetensors.h"
#include "net/network.h"

struct assembler {
    struct safetensors *file;
    struct network *network;
    int last;
    char block[48]; /* goes before the modules' names: "layer1.0." */
};

/* A Conv2d, padded by half its kernel, with the BatchNorm2d after it or else with its own bias. */
struct module {
    enum layer_kind kind; /* a convolution, a depthwise one, or dense after pooling */
    const char *name, *norm;
    enum activation activation;
    int stride; /* 0: 1 */
};

/* Whether the block has such a module, with weights that were not taken yet. */
bool assembler_has(const struct assembler *to, const char *name);

saep_status assemble_standardisation(struct assembler *to, const double *mean,
                                     const double *deviation, saep_error *error);
saep_status assemble_module(struct assembler *to, struct module module, saep_error *error);

/* A layer without weights. Its sources are `other`, if it takes two, and then `last`. */
saep_status assemble_plain(struct assembler *to, struct layer_plan plan, int other,
                           saep_error *error);
saep_status assemble_global_mean(struct assembler *to, saep_error *error);

/* Fails if a tensor is left that could have changed the features. */
saep_status assemble_finish(const struct assembler *to, const char *architecture,
                            saep_error *error);

#endif
