/* The statistics of texts as ONNX nodes, in the arithmetic of data/features/hashing.h. */
#ifndef SAEP_EXPORT_ONNX_STATISTICS_H
#define SAEP_EXPORT_ONNX_STATISTICS_H

#include "export/onnx/graph.h"
#include "model/model.h"

struct onnx_texts {
    struct onnx_graph *graph;
    int first_input;
    /* The characters that are not blank, as texts, and their codes. */
    char **characters;
    int64_t *codes;
    size_t count;
    struct onnx_text *inputs; /* what has been worked out of each, for its other features */
};

/* Free it even if this fails. */
saep_status onnx_texts_start(struct onnx_graph *graph, const struct model *model, int first_input,
                             struct onnx_texts *texts, saep_error *error);
void onnx_texts_free(struct onnx_texts *texts);

/* Gives [N][1]. */
int onnx_statistic(const struct onnx_texts *texts, const struct feature *feature);

#endif
