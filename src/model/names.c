#include "model/names.h"

#include <string.h>
#include <utf8proc.h>

int name_character_bytes(const char *name) {
    utf8proc_int32_t code;
    const utf8proc_ssize_t room = (utf8proc_ssize_t)strnlen(name, 4);
    const utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)name, room, &code);
    return *name ? (int)MAX(length, 0) : 1;
}

/* Those that break a line or turn the text around are among them. */
static bool is_control(const char *character, int length) {
    utf8proc_int32_t code;
    utf8proc_iterate((const utf8proc_uint8_t *)character, length, &code);
    const utf8proc_category_t kind = utf8proc_category(code);
    return kind >= UTF8PROC_CATEGORY_ZL && kind <= UTF8PROC_CATEGORY_CF;
}

void name_copy_plain(char *to, size_t size, const char *name) {
    for (int length; *name; name += MAX(length, 1)) {
        length = name_character_bytes(name);
        const bool plain = length && !is_control(name, length);
        const size_t bytes = plain ? (size_t)length : 1;
        if (bytes >= size)
            break;
        memcpy(to, plain ? name : "_", bytes);
        to += bytes;
        size -= bytes;
    }
    *to = '\0';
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
