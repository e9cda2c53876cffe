/* A model as the JSON of `saep show`. */
#ifndef SAEP_REPORT_MODEL_JSON_H
#define SAEP_REPORT_MODEL_JSON_H

#include "model/model.h"

#include <jansson.h>

saep_status model_describe(const struct model *model, json_t **description, saep_error *error);

#endif
