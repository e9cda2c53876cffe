#include "report/json.h"

static int add_piece(const char *piece, size_t length, void *out) {
    buffer_add(out, piece, length);
    return 0;
}

void json_write(json_t *value, int indent, struct buffer *out) {
    const size_t flags = JSON_REAL_PRECISION(15) | JSON_INDENT(indent);
    if (!value || json_dump_callback(value, add_piece, out, flags) != 0)
        out->failed = true;
    json_decref(value);
}

saep_status answer_json(json_t *value, char **text, saep_error *error) {
    struct buffer out = {0};
    json_write(value, 0, &out);
    const saep_status status = buffer_status(&out, error);
    if (status != SAEP_OK)
        buffer_free(&out);
    *text = out.bytes;
    return status;
}
