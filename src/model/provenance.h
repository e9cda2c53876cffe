/* Telling where a model's pretrained weights came from. */
#ifndef SAEP_MODEL_PROVENANCE_H
#define SAEP_MODEL_PROVENANCE_H

#include "base/json.h"
#include "net/backbone.h"

/* Cut to fit and without control characters, as a file holds it. */
struct provenance provenance_of(const char *name, const char *licence);

/* For people. */
static inline const char *provenance_licence(const struct provenance *provenance) {
    return *provenance->licence ? provenance->licence : "not stated";
}

/* Adds the key "backbone" if there is one, as object_with does. */
json_t *with_provenance(json_t *object, const struct provenance *provenance);

#endif
