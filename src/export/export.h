/* Writing a model, with its preprocessing, for programs that do not have saep. */
#ifndef SAEP_EXPORT_EXPORT_H
#define SAEP_EXPORT_EXPORT_H

#include "model/model.h"

/* Writes `path` and the header beside it, which may replace only an earlier export's. A NULL `name`
 * takes the file's stem as the prefix. */
saep_status export_c(const struct model *model, const char *path, const char *name,
                     saep_error *error);

/* `name`, which may be NULL, names the graph. */
saep_status export_onnx(const struct model *model, const char *path, const char *name,
                        saep_error *error);

/* A zip file with the integer export as a library for the Arduino IDE and PlatformIO. A NULL `name`
 * takes the file's stem as the library's name and as the prefix. */
saep_status export_arduino(const struct model *model, const char *path, const char *name,
                           saep_error *error);

/* An origin as the sum of two floats, which exports subtract or add one after the other. */
static inline float origin_head(struct conversion conversion) {
    return (float)conversion.origin;
}

static inline float origin_tail(struct conversion conversion) {
    return (float)(conversion.origin - origin_head(conversion));
}

#endif
