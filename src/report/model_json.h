/* A model as the JSON of `saep show`. */
#ifndef SAEP_REPORT_MODEL_JSON_H
#define SAEP_REPORT_MODEL_JSON_H

#include "model/model.h"

#include <jansson.h>

/* A new object with "task", "target" (or null), "rows", "classes", "size", "parameters", "bytes",
 * "precision", "disagreement", "rounds", the other keys of the history, and
 * - "origin", where the target has one, and likewise in an input;
 * - "inputs": [{"name", "kind"}], with "levels": [text] for a category, and "height", "width" and
 *   "channels" for an image;
 * - "members": [{"round", "architecture", "depth", "parameters", "weight", "heads": [layer]}];
 * - "layers": [{"kind", "activation", "sources": [layer, or -1 for the input], "round",
 *   "shape": [height, width, channels], "parameters"}]. */
saep_status model_describe(const struct model *model, json_t **description, saep_error *error);

const char *input_kind_word(enum input_kind kind);

#endif
