/* saep predict */
#include "answers.h"

#include <stdlib.h>
#include <string.h>

static saep_status write_all(const struct call *call, const saep_model *model, struct answers *out,
                             saep_error *error) {
    saep_data *data;
    saep_status status = saep_data_open(call->arguments[1], &data, error);
    if (status == SAEP_OK)
        status = saep_model_predict(model, data, call->options, answers_receive, out, error);
    saep_data_free(data);
    /* The same Ctrl-C may have ended the input early, which then looks complete. */
    if (status == SAEP_OK && console_interrupted())
        status = fail(error, SAEP_CANCELLED, "interrupted");
    return answers_finish(out, status, error);
}

static saep_status conclude(const struct call *call, const struct answers *out, const char *path,
                            saep_error *error) {
    saep_status status = SAEP_OK;
    if (path && call->json)
        status = print_report(json_pack("{sIsIso}", "rows", (json_int_t)out->rows, "unreadable",
                                        (json_int_t)out->empty, "output", json_from_text(path)),
                              error);
    else if (path)
        console_note("wrote %s prediction%s to %s", as_count(out->rows).text, plural(out->rows),
                     path);
    if (status == SAEP_OK && out->empty > 0)
        return fail(error, SAEP_BAD_DATA, "%s of %s files could not be read, and got an empty row",
                    as_count(out->empty).text, as_count(out->rows).text);
    return status;
}

static saep_status predict(const struct call *call, saep_error *error) {
    const char *path = call_option(call, "output");
    if (path && strcmp(path, "-") == 0)
        path = NULL;
    const char *reasons = call_option(call, "reasons");
    struct answers out = {.proba = call_switch(call, "proba"),
                          .reasons = reasons ? (size_t)strtod(reasons, NULL) : 0,
                          .writer = {.path = path,
                                     .json = call->json && !path,
                                     .keep_formulas = call_switch(call, "keep-formulas")}};
    saep_model *model;
    saep_status status = saep_model_load(call->arguments[0], &model, error);
    if (status != SAEP_OK)
        return status;
    out.layout = saep_model_layout(model);
    if (out.proba && out.layout->output_count == out.layout->target_count)
        status = fail(
            error, SAEP_BAD_USAGE, "--proba needs classes, but %s is a %s", call->arguments[0],
            out.layout->detects_anomalies ? "detector, which gives a score" : "regression model");
    if (status == SAEP_OK && path)
        status = call_check_output(call, path, error);
    if (status == SAEP_OK)
        status = write_all(call, model, &out, error);
    if (status == SAEP_OK)
        status = conclude(call, &out, path, error);
    saep_model_free(model);
    return status;
}

const struct command predict_command = {
    .name = "predict",
    .summary = "Predict a row for each row, signal or picture, in order",
    .usage = "MODEL DATA [-o OUT.csv] [--proba] [options]",
    .details =
        "Writes CSV with a column prediction, to standard output unless -o names a file. A "
        "table's columns match by name, in any order, and it is streamed, so it may be "
        "larger than memory. Each picture or recording is named beside its prediction; one that "
        "cannot be read gets an empty row, and the exit status is 1.",
    .examples = "saep predict churn.saep new.csv --proba --keep-columns id -o scores.csv\n"
                "saep predict prices.saep new.csv --interval 0.9 --reasons 3\n"
                "saep predict photos.saep holiday.jpg",
    .least_arguments = 2,
    .most_arguments = 2,
    .run = predict,
};
