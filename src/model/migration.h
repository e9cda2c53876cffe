/* Older formats of the model file. Nothing else knows of them. */
#ifndef SAEP_MODEL_MIGRATION_H
#define SAEP_MODEL_MIGRATION_H

#include "base/buffer.h"
#include "model/model.h"

/* Rewrites an older file's header as the current version would have it. */
saep_status migrate_header(long version, struct buffer *header, saep_error *error);

/* Once the model is read. */
void migrate_history(long version, struct model *model);

#endif
