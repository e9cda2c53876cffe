/* A layer's output, flat or in planes. */
#include "export/onnx/layers.h"

static int transpose(struct onnx_graph *graph, int value, const int64_t order[4]) {
    onnx_set_integers(graph, "perm", order, 4);
    return ONNX(graph, "Transpose", value);
}

int onnx_flat(struct onnx_network *writer, int source) {
    struct onnx_graph *graph = writer->graph;
    struct onnx_forms *forms = &writer->forms[source];
    if (!forms->flat && forms->padded)
        forms->flat = onnx_columns(graph, forms->padded, forms->columns,
                                   writer->network->layers[source].shape.channels);
    if (!forms->flat)
        forms->flat =
            ONNX(graph, "Flatten", transpose(graph, forms->planes, (int64_t[]){0, 2, 3, 1}));
    return forms->flat;
}

int onnx_planes(struct onnx_network *writer, int source) {
    struct onnx_graph *graph = writer->graph;
    if (!writer->forms[source].planes) {
        const struct shape shape = network_source_shape(writer->network, source);
        const int64_t sizes[] = {-1, shape.height, shape.width, shape.channels};
        const int flat = onnx_flat(writer, source);
        const int points = ONNX(graph, "Reshape", flat, onnx_list(graph, sizes, 4));
        writer->forms[source].planes = transpose(graph, points, (int64_t[]){0, 3, 1, 2});
    }
    return writer->forms[source].planes;
}
