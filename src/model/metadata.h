/* The schema, features, layers and members as the texts of the header that
 * docs/reference/model-file.md describes. */
#ifndef SAEP_MODEL_METADATA_H
#define SAEP_MODEL_METADATA_H

#include "base/buffer.h"
#include "model/model.h"

/* One letter for each value of an enum. Files depend on these: only ever add to them. */
#define POINTS_LETTER 'p' /* for n, where 12% is 12 */
#define PART_LETTERS "vmdwhcpgse"
#define ACTIVATION_LETTERS "-rsuxgh"
#define REACH_LETTERS "-ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

/* Adds `,"key":"text"` for each. */
void metadata_write(const struct model *model, struct buffer *header);

/* Fills a zeroed model with all but its numbers: no knots, weights or history. `header` ends with a
 * 0. It refuses a model that `file_bytes` could not hold. */
saep_status metadata_read(const char *header, size_t file_bytes, struct model *model,
                          saep_error *error);

/* The text of a key, up to its closing quote; or NULL. No text holds a quote. */
const char *metadata_find(const char *header, const char *key);

#endif
