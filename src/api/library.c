/* What both libraries have: the version, and the memory that they hand out. */
#include "base/buffer.h"
#include "run/handles.h"

#include <stdlib.h>

const char *saep_version(void) {
    return SAEP_VERSION;
}

void saep_free(void *memory) {
    free(memory);
}

static int add_piece(const char *piece, size_t length, void *text) {
    buffer_add(text, piece, length);
    return 0;
}

saep_status answer_json(json_t *value, char **text, saep_error *error) {
    struct buffer dumped = {0};
    const bool whole =
        value && json_dump_callback(value, add_piece, &dumped, JSON_REAL_PRECISION(15)) == 0 &&
        !dumped.failed;
    json_decref(value);
    if (!whole)
        buffer_free(&dumped);
    *text = dumped.bytes;
    return whole ? SAEP_OK : FAIL_MEMORY(error);
}
