/* Older formats of the model file. Nothing else knows of them. */
#ifndef SAEP_MODEL_MIGRATION_H
#define SAEP_MODEL_MIGRATION_H

#include "base/buffer.h"

/* Rewrites an older file's header, which has a "version", as the current version would have it. */
saep_status model_migrate(struct buffer *header, saep_error *error);

#endif
