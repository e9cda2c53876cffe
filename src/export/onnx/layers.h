/* A network's layers as ONNX nodes. */
#ifndef SAEP_EXPORT_ONNX_LAYERS_H
#define SAEP_EXPORT_ONNX_LAYERS_H

#include "export/onnx/table.h"

/* A layer's output in either form, each made when first wanted; 0 until then. */
struct onnx_forms {
    int flat;   /* [N][height * width * channels] */
    int planes; /* [N][channels][height][width] */
    /* Optional: [N][padded_size], with value i at columns[i]. Dense layers read this form. */
    int padded;
    int64_t padded_size, *columns;
    bool never_negative;
};

struct onnx_network {
    struct onnx_graph *graph;
    const struct network *network;
    struct onnx_forms *forms; /* by source, so from NETWORK_INPUT */
    struct onnx_lookup lookup;
    int bins; /* that forests read; 0 until the first */
    const struct model *model;
    /* Of the layer being added, if its weights are to be int8: as in net/precision.h. */
    const float *scales;
};

/* Refuses a kind of layer that has no nodes. */
saep_status onnx_add_layer(struct onnx_network *writer, int index, saep_error *error);

/* In forms.c. */
int onnx_flat(struct onnx_network *writer, int source);
int onnx_planes(struct onnx_network *writer, int source);

#endif
