/* A table's preprocessing as ONNX nodes. */
#ifndef SAEP_EXPORT_ONNX_TABLE_H
#define SAEP_EXPORT_ONNX_TABLE_H

#include "export/onnx/graph.h"
#include "model/model.h"

/* The one input of a portable file. */
#define ONNX_FEATURES "features"

/* What every embedding looks up, with the features' tables laid end to end. */
struct onnx_lookup {
    int positions; /* [N][features] */
    int low, high; /* [N][features]: rows of the table */
    int rest;      /* [N][features][1]: how far from the one to the other */
};

/* Declares the inputs, and so comes before all nodes. */
saep_status onnx_table_inputs(struct onnx_graph *graph, const struct model *model,
                              struct onnx_lookup *lookup, saep_error *error);

#endif
