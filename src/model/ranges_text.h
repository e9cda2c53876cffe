/* A model's ranges as the header's key "ranges". */
#ifndef SAEP_MODEL_RANGES_TEXT_H
#define SAEP_MODEL_RANGES_TEXT_H

#include "base/buffer.h"
#include "model/model.h"

void ranges_write(const struct model *model, struct buffer *header);

/* Into a model that has its schema and features. */
saep_status ranges_read(const char *text, struct model *model, saep_error *error);

/* What ranges without terms may add to a file. */
size_t ranges_least_bytes(const struct schema *schema);

#endif
