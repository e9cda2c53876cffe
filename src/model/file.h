/* The model file, as docs/reference/model-file.md describes it. */
#ifndef SAEP_MODEL_FILE_H
#define SAEP_MODEL_FILE_H

#include "base/buffer.h"
#include "model/model.h"

/* Fills the empty buffer `file`. The same model always gives the same bytes. */
saep_status model_encode(const struct model *model, struct buffer *file, saep_error *error);

/* Checks everything: whatever it accepts is safe to predict with, describe and export. */
saep_status model_decode(const void *bytes, size_t length, struct model **model, saep_error *error);

saep_status model_save(const struct model *model, const char *path, saep_error *error);
saep_status model_load(const char *path, struct model **model, saep_error *error);

/* Writes the checksum of a whole file into its place. */
void model_file_seal(void *bytes, size_t length);

#endif
