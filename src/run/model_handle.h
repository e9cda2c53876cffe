/* What is behind a saep_model. */
#ifndef SAEP_RUN_MODEL_HANDLE_H
#define SAEP_RUN_MODEL_HANDLE_H

#include "predict/predictor.h"

struct saep_model {
    struct model *model;
    struct predictor *predictor;
    saep_layout layout;
    const char **names;
    saep_target *targets; /* the numbers', then the categories' */
};

/* Takes over `model`, even on failure. */
saep_status model_handle_create(struct model *model, struct saep_model **handle, saep_error *error);
void model_handle_free(saep_model *model);

/* As saep_model_predict_rows or _pixels, and saep_model_predict_doubles. */
saep_status model_handle_predict(const saep_model *model, const struct raw_rows *rows, int threads,
                                 float *out, saep_error *error);
saep_status model_handle_predict_doubles(const saep_model *model, const struct raw_rows *rows,
                                         int threads, double *out, saep_error *error);

#endif
