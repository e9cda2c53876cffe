#include "model/provenance.h"

#include "model/names.h"

struct provenance provenance_of(const char *name, const char *licence) {
    struct provenance provenance = {0};
    name_copy_plain(provenance.name, sizeof provenance.name, name);
    name_copy_plain(provenance.licence, sizeof provenance.licence, licence);
    return provenance;
}

json_t *with_provenance(json_t *object, const struct provenance *provenance) {
    if (!*provenance->name)
        return object;
    json_t *own = object_with(json_object(), "name", name_json(provenance->name));
    own = object_with(own, "licence", name_json(provenance_licence(provenance)));
    return object_with(object, "backbone", own);
}
