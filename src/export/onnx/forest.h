/* A forest as one of ONNX's tree ensembles, or in a portable file as gathers. */
#ifndef SAEP_EXPORT_ONNX_FOREST_H
#define SAEP_EXPORT_ONNX_FOREST_H

#include "export/onnx/layers.h"

/* False without memory. */
bool onnx_forest(struct onnx_network *writer, const struct layer *layer, struct onnx_forms *out);

#endif
