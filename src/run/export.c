/* Choosing an export's format. */
#include "export/export.h"
#include "run/commands.h"
#include "run/usage.h"

#include <string.h>

static const struct format {
    const char *name, *extension;
    saep_status (*write)(const struct model *, const char *path, const char *name, saep_error *);
} FORMATS[] = {
    {"c", "c", export_c}, {"onnx", "onnx", export_onnx}, {"arduino", "zip", export_arduino}};

saep_status export_as(const struct model *model, const char *format, const char *path,
                      const char *name, const saep_options *options, saep_error *error) {
    struct model used = *model;
    SCOPED_HANDLE(run_end) struct run *run = NULL;
    if (option_was_set(options, "interval"))
        TRY(options_start_run(options, NULL, &run, error));
    used.integer = option_is_on(options, "integer");
    used.portable = option_is_on(options, "portable");
    TRY(usage_rule(model, options, &used.rule, error));
    TRY(usage_coverage(model, options, run, &used.coverage, error));
    const char *dot = strrchr(path, '.'), *wanted = format ? format : dot ? dot + 1 : "";
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (strcmp(wanted, format ? FORMATS[i].name : FORMATS[i].extension) == 0)
            return FORMATS[i].write(&used, path, name, error);
    if (format)
        return FAIL(error, SAEP_BAD_USAGE, "there is no format \"%s\"; use c, onnx or arduino",
                    format);
    return FAIL(error, SAEP_BAD_USAGE, "%s does not end in .c, .onnx or .zip; name the format",
                path);
}
