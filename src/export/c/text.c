/* Names and strings in the exported text. */
#include "export/c/parts.h"
#include "model/names.h"

#include <string.h>

void c_add_capitals(struct buffer *out, const char *text) {
    for (; *text; text++)
        buffer_add(out, (char[]){upper_case(*text)}, 1);
}

void c_add_identifier(struct buffer *out, const char *text, size_t length, bool may_begin) {
    buffer_text(out, !length ? "model" : may_begin ? "" : "model_");
    for (size_t i = 0; i < length; i++)
        buffer_add(out, c_is_letter_or_digit(text[i]) ? &text[i] : "_", 1);
}

void c_add_string_array(struct buffer *out, const char *declaration, const void *bytes,
                        size_t count) {
    enum { PER_LINE = 256 };
    buffer_print(
        out,
        "#ifdef __GNUC__\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n#endif\n"
        "static const %s[] =",
        declaration);
    for (const unsigned char *at = bytes, *end = at + count; at < end;) {
        char line[4 * PER_LINE], *to = line;
        for (int i = 0; i < PER_LINE && at < end; i++, at++) {
            *to++ = '\\';
            for (int shift = *at >= 64 ? 6 : *at >= 8 ? 3 : 0; shift >= 0; shift -= 3)
                *to++ = (char)('0' + (*at >> shift & 7));
        }
        buffer_text(out, "\n    \"");
        buffer_add(out, line, (size_t)(to - line));
        buffer_text(out, "\"");
    }
    buffer_text(out, ";\n");
}

void c_add_prefixed(struct buffer *out, const char *text, const char *prefix) {
    for (; *text; text++) {
        if (!strncmp(text, "model_", 6) || !strncmp(text, "MODEL_", 6)) {
            (*text == 'm' ? buffer_text : c_add_capitals)(out, prefix);
            text += strlen("model");
        }
        buffer_add(out, text, 1);
    }
}

void c_print(const struct c_export *export, const char *format, ...) {
    SCOPED(buffer_free) struct buffer prefixed = {0};
    c_add_prefixed(&prefixed, format, export->prefix);
    export->header->failed |= prefixed.failed;
    va_list values;
    va_start(values, format);
    if (!prefixed.failed)
        buffer_print_list(export->header, prefixed.bytes, values);
    va_end(values);
}

void c_describe_needs(const struct c_export *export) {
    if (export->allocates)
        c_print(export,
                " * Under an operating system a call takes its arrays from malloc, not from "
                "the stack,\n * and aborts if that fails. It needs nothing else of a library.\n");
    c_print(export, " * C99 or C++; %sno mutable globals.",
            export->allocates ? "" : "no library, no heap, ");
}

/* U+2028 to U+202F and U+2060 to U+206F break lines or turn the text around; compilers warn. */
static bool changes_layout(const unsigned char *bytes) {
    return bytes[0] == 0xe2 && ((bytes[1] == 0x80 && bytes[2] >= 0xa8 && bytes[2] < 0xb0) ||
                                (bytes[1] == 0x81 && bytes[2] >= 0xa0 && bytes[2] < 0xb0));
}

void c_add_comment(struct buffer *out, const char *name) {
    for (size_t length; *name; name += length) {
        length = (size_t)name_character_bytes(name);
        if (!length || (unsigned char)*name < ' ' || changes_layout((const unsigned char *)name)) {
            buffer_text(out, "_");
            length = MAX(length, 1);
            continue;
        }
        buffer_add(out, name, length);
        /* Neither a comment's mark nor a trigraph may form. */
        if (!strncmp(name, "*/", 2) || !strncmp(name, "/*", 2) || !strncmp(name, "??", 2))
            buffer_text(out, " ");
    }
}
