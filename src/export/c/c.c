#include "base/files.h"
#include "export/c/parts.h"
#include "export/export.h"
#include "model/names.h"

#include <string.h>

void c_add_template(struct buffer *out, const char *text, const char *prefix) {
    for (; *text; text++) {
        if (*text == '$')
            buffer_text(out, prefix);
        else if (*text != '@')
            buffer_add(out, text, 1);
        for (const char *at = prefix; *text == '@' && *at; at++)
            buffer_add(out, (char[]){c_capital(*at)}, 1);
    }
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

static void add_identifier(struct buffer *out, const char *text, size_t length) {
    buffer_text(out, length && !(*text >= '0' && *text <= '9') ? "" : length ? "model_" : "model");
    for (size_t i = 0; i < length; i++)
        buffer_add(out, c_is_letter_or_digit(text[i]) ? &text[i] : "_", 1);
}

static saep_status choose_names(const char *path, const char *name, struct buffer *header_path,
                                struct buffer *prefix, saep_error *error) {
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    const char *dot = strrchr(file, '.'), *end = dot ? dot : file + strlen(file);
    if (!*file || strcmp(end, ".h") == 0 || strpbrk(file, "\"\\\n\r") || strstr(file, "??"))
        return FAIL(error, SAEP_BAD_USAGE,
                    "%s cannot name a C source beside its header; use a name like model.c", path);
    buffer_add(header_path, path, (size_t)(end - path));
    buffer_text(header_path, ".h");
    add_identifier(prefix, name ? name : file, name ? strlen(name) : (size_t)(end - file));
    TRY(buffer_status(header_path, error));
    TRY(buffer_status(prefix, error));
    if (name && strcmp(name, prefix->bytes) != 0)
        return FAIL(error, SAEP_BAD_USAGE, "the name \"%s\" is not a C identifier; try %s", name,
                    prefix->bytes);
    return SAEP_OK;
}

static saep_status write_pair(const struct model *model, const char *path, const char *header_path,
                              const char *prefix, saep_error *error) {
    const char *slash = strrchr(header_path, '/');

    struct buffer source = {0}, header = {0};
    struct c_needs needs = {0};
    buffer_print(&source,
                 "/* A model exported by saep " SAEP_VERSION
                 ". Its header says how to call it. */\n"
                 "#include \"%s\"\n\n#include <stddef.h>\n#include <stdint.h>\n",
                 slash ? slash + 1 : header_path);
    saep_status status = c_tables_write(model, &source, &needs, error);
    c_code_write(model, prefix, &source);
    if (status == SAEP_OK)
        status = buffer_status(&source, error);
    if (status == SAEP_OK)
        status = c_header_write(model, prefix, needs, &header, error);
    /* Both or neither, as far as can be known beforehand. */
    if (status == SAEP_OK)
        status = file_check_writable(header_path, error);
    if (status == SAEP_OK)
        status = file_write(path, source.bytes, source.length, error);
    if (status == SAEP_OK)
        status = file_write(header_path, header.bytes, header.length, error);
    buffer_free(&source);
    buffer_free(&header);
    return status;
}

saep_status export_c(const struct model *model, const char *path, const char *name,
                     saep_error *error) {
    TRY(c_code_check(model, error));
    struct buffer header_path = {0}, prefix = {0};
    saep_status status = choose_names(path, name, &header_path, &prefix, error);
    if (status == SAEP_OK)
        status = write_pair(model, path, header_path.bytes, prefix.bytes, error);
    buffer_free(&header_path);
    buffer_free(&prefix);
    return status;
}
