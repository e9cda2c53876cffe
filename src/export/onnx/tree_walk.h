/* A forest in standard operators: all its trees go down one level at a time, by gathers. */
#ifndef SAEP_EXPORT_ONNX_TREE_WALK_H
#define SAEP_EXPORT_ONNX_TREE_WALK_H

#include "export/onnx/layers.h"

/* Reads writer->bins. False without memory. */
bool onnx_walk_trees(struct onnx_network *writer, const struct layer *layer,
                     struct onnx_forms *out);

#endif
