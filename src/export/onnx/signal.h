/* A signal's front end, and the layers that only signals and detectors have. */
#ifndef SAEP_EXPORT_ONNX_SIGNAL_H
#define SAEP_EXPORT_ONNX_SIGNAL_H

#include "export/onnx/layers.h"

/* Declares the input, and so comes before all nodes. False without memory, as the others are. */
bool onnx_signal_input(struct onnx_network *writer, const struct schema *schema);
/* From frames[..., size] to their powers[..., size / 2 + 1], as data/signals/fourier.h has them. */
int onnx_power(struct onnx_graph *graph, int frames, size_t size);

/* In signal_layers.c. */
bool onnx_dilated(struct onnx_network *writer, const struct layer *layer, struct onnx_forms *out);
bool onnx_quantiles(struct onnx_network *writer, const struct layer *layer, struct onnx_forms *out);
bool onnx_spectrum(struct onnx_network *writer, const struct layer *layer, struct onnx_forms *out);
bool onnx_prototypes(struct onnx_network *writer, const struct layer *layer,
                     struct onnx_forms *out);
bool onnx_direction(struct onnx_network *writer, const struct layer *layer, struct onnx_forms *out);

#endif
