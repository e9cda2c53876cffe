/* saep export */
#include "cli.h"

#include <string.h>
#include <sys/stat.h>

static saep_status report_export(const struct call *call, const char *path, saep_error *error) {
    struct stat file = {0};
    stat(path, &file);
    const char *format = call_option(call, "format"), *dot = strrchr(path, '.');
    if (!format)
        format = !dot ? "c" : strcmp(dot, ".zip") == 0 ? "arduino" : dot + 1;
    if (call->json)
        return print_report(json_pack("{sosssI}", "output", json_from_text(path), "format", format,
                                      "bytes", (json_int_t)file.st_size),
                            error);
    console_note("wrote %s (%s)%s", path, as_bytes((double)file.st_size).text,
                 strcmp(format, "c") == 0 ? " and its header, which says how to call it" : "");
    return SAEP_OK;
}

static saep_status export(const struct call *call, saep_error *error) {
    const char *path = call_option(call, "output"), *precision = call_option(call, "precision");
    if (!path)
        return fail(error, SAEP_BAD_USAGE, "name the file to write: -o model.c or -o model.onnx");
    saep_model *model = NULL, *converted = NULL;
    saep_status status = call_check_output(call, path, error);
    if (status == SAEP_OK)
        status = saep_model_load(call->arguments[0], &model, error);
    if (status == SAEP_OK && precision)
        status = saep_model_convert(model, precision, &converted, error);
    if (status == SAEP_OK)
        status = saep_model_export_with(converted ? converted : model, call_option(call, "format"),
                                        path, call_option(call, "name"), call->options, error);
    saep_model_free(converted);
    saep_model_free(model);
    return status == SAEP_OK ? report_export(call, path, error) : status;
}

const struct command export_command = {
    .name = "export",
    .summary = "Write a model as C source, an Arduino library or ONNX, preprocessing included",
    .usage = "MODEL [--format c|onnx|arduino] -o FILE [options]",
    .details = "The C export is a .c file and a header beside it: C99, with no dependency, and no "
               "heap unless a call needs over 256 kB. The Arduino library is a zip file with that "
               "export in integers, and an "
               "example. The ONNX export has a dynamic batch and one input per column. All take "
               "raw values and give what predict gives.",
    .examples = "saep export churn.saep --format c --precision int8 -o churn.c\n"
                "saep export churn.saep --format arduino -o churn.zip\n"
                "saep export churn.saep --format onnx -o churn.onnx",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = export,
};
