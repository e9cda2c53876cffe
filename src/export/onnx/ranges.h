/* A target's range as ONNX nodes. */
#ifndef SAEP_EXPORT_ONNX_RANGES_H
#define SAEP_EXPORT_ONNX_RANGES_H

#include "export/onnx/graph.h"
#include "model/model.h"

/* The low and the high end, [N][1], at the model's coverage. `value` is the prediction, [N][1] and
 * less its origin; `positions` are a table's. */
void onnx_range(struct onnx_graph *graph, const struct model *model, int target, int positions,
                int value, int ends[2]);

#endif
