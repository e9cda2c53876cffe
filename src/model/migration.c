#include "model/migration.h"

#include "model/metadata.h"

#include <string.h>

static char *find_text(struct buffer *header, const char *key) {
    const char *text = metadata_find(header->bytes, key);
    return text ? header->bytes + (text - header->bytes) : NULL;
}

/* Version 1 read 12% as 12, in every input and in the target. */
saep_status model_migrate(struct buffer *header, saep_error *error) {
    char *at = find_text(header, "version");
    if (!at || *at != '1')
        return SAEP_OK;
    *at = '2';
    for (at = find_text(header, "inputs"); at && *at && *at != '"'; at++)
        if (*at == 'n' && (at[-1] == '"' || at[-1] == ';'))
            *at = POINTS_LETTER;
    at = find_text(header, "task");
    if (!at || strncmp(at, "regression", strlen("regression")) != 0)
        return SAEP_OK;
    const size_t end = (size_t)(at - header->bytes) + strlen("regression");
    buffer_text(header, " ");
    TRY(buffer_status(header, error));
    memmove(header->bytes + end + 1, header->bytes + end, header->length - end - 1);
    header->bytes[end] = '%';
    return SAEP_OK;
}
