#include "model/migration.h"

#include "model/metadata.h"

saep_status model_migrate(struct buffer *header, saep_error *error) {
    char *version = header->bytes + (metadata_find(header->bytes, "version") - header->bytes);
    if (*version != '1')
        return SAEP_OK;
    *version = '2';
    return buffer_status(header, error);
}
