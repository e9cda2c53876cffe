/* Choosing an export's format, and keeping it off the user's own files. */
#include "export/export.h"
#include "base/files.h"
#include "run/commands.h"

#include <string.h>
#include <sys/stat.h>

/* The user names only the source, and may not think of a header of the same stem. */
static saep_status check_header(const char *path, saep_error *error) {
    struct stat about;
    struct buffer text = {0};
    if (stat(path, &about) != 0)
        return SAEP_OK;
    if (S_ISREG(about.st_mode))
        TRY(file_read(path, &text, error));
    static const char start[] = "/* Predicts ", mark[] = "). Exported by saep ";
    const bool own = text.bytes && strncmp(text.bytes, start, strlen(start)) == 0 &&
                     memmem(text.bytes, strcspn(text.bytes, "\n"), mark, strlen(mark));
    buffer_free(&text);
    if (own)
        return SAEP_OK;
    return FAIL(error, SAEP_BAD_USAGE,
                "the export's header would replace %s, which saep did not write; give the source "
                "another name",
                path);
}

static saep_status export_c_safely(const struct model *model, const char *path, const char *name,
                                   saep_error *error) {
    const char *dot = strrchr(path, '.');
    struct buffer header = {0};
    buffer_add(&header, path, dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path));
    buffer_text(&header, ".h");
    const saep_status status =
        header.failed ? FAIL_MEMORY(error) : check_header(header.bytes, error);
    buffer_free(&header);
    return status == SAEP_OK ? export_c(model, path, name, error) : status;
}

/* A format's name is also its files' extension. */
static const struct format {
    const char *name;
    saep_status (*write)(const struct model *, const char *path, const char *name, saep_error *);
} FORMATS[] = {{"c", export_c_safely}, {"onnx", export_onnx}};

saep_status export_as(const struct model *model, const char *format, const char *path,
                      const char *name, saep_error *error) {
    const char *dot = strrchr(path, '.'), *wanted = format ? format : dot ? dot + 1 : "";
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (strcmp(wanted, FORMATS[i].name) == 0)
            return FORMATS[i].write(model, path, name, error);
    if (format)
        return FAIL(error, SAEP_BAD_USAGE, "there is no format \"%s\"; use c or onnx", format);
    return FAIL(error, SAEP_BAD_USAGE, "%s ends in neither .c nor .onnx; name the format", path);
}
