/* What an ONNX file tells its caller: see docs/reference/portable-onnx.md. */
#ifndef SAEP_EXPORT_ONNX_METADATA_H
#define SAEP_EXPORT_ONNX_METADATA_H

#include "base/json.h"
#include "model/model.h"

/* An object with a value for each key; NULL without memory. */
json_t *onnx_metadata(const struct model *model);

#endif
