/* Weights as int8 with DequantizeLinear, and activations through QuantizeLinear. The functions that
 * give a value give 0 without memory. */
#ifndef SAEP_EXPORT_ONNX_QUANTISED_H
#define SAEP_EXPORT_ONNX_QUANTISED_H

#include "export/onnx/layers.h"

/* Those of layer `index`, for writer->scales; none is 0. Free them. */
saep_status onnx_find_scales(const struct network *network, int index, float **scales,
                             saep_error *error);

/* Weights whose units lie along `axis`. They stay floats if the writer has no scales. */
int onnx_weights(struct onnx_network *writer, const float *values, struct onnx_dims dims, int axis);

/* For a table whose rows are gathered, where a scale for each row would outweigh the row.
 * `values` are already divided by any scales, and onnx_rescale multiplies
 * gathered[N][groups][width] by them again. */
int onnx_steps(struct onnx_network *writer, const float *values, int64_t rows, int64_t width);
int onnx_rescale(struct onnx_network *writer, int gathered, int64_t groups);

/* Whether all that the layer reads has a range. */
saep_status onnx_check_calibrated(const struct network *network, const struct layer *layer,
                                  saep_error *error);

/* Refuses a model whose answers would not survive 8-bit activations. */
saep_status onnx_check_eight_bits(const struct model *model, saep_error *error);

/* `value` is all that the layer reads. Under --integer it is rounded to 8 bits. */
int onnx_quantise_input(struct onnx_network *writer, const struct layer *layer, int value);

#endif
