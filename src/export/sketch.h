/* The example of an Arduino library. */
#ifndef SAEP_EXPORT_SKETCH_H
#define SAEP_EXPORT_SKETCH_H

#include "base/buffer.h"
#include "data/schema.h"

/* `name` is the library's, and the prefix of its C names. */
void sketch_write(const struct schema *schema, const char *name, struct buffer *sketch);

#endif
