#include "model/names.h"

#include <string.h>
#include <utf8proc.h>

int name_character_bytes(const char *name) {
    utf8proc_int32_t code;
    const utf8proc_ssize_t room = (utf8proc_ssize_t)strnlen(name, 4);
    const utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)name, room, &code);
    return *name ? (int)MAX(length, 0) : 1;
}

void name_add_readable(struct buffer *buffer, const char *name) {
    buffer_text(buffer, "");
    while (*name) {
        const int length = name_character_bytes(name);
        const unsigned char byte = (unsigned char)*name;
        if (length)
            buffer_add(buffer, name, (size_t)length);
        else
            buffer_add(buffer, (unsigned char[]){0xc0 | byte >> 6, 0x80 | (byte & 0x3f)}, 2);
        name += length ? length : 1;
    }
}

json_t *name_json(const char *name) {
    if (!name)
        return json_null();
    SCOPED(buffer_free) struct buffer readable = {0};
    name_add_readable(&readable, name);
    return readable.failed ? NULL : json_string(readable.bytes);
}
