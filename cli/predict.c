/* saep predict */
#include "rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct predictions {
    const saep_layout *layout;
    bool proba;
    size_t rows, unreadable;
    struct row_writer writer;
};

/* "prediction" or "p_CLASS"; with several targets, "prediction_TARGET" or "p_TARGET_CLASS". */
static void write_title(struct predictions *out, const saep_target *target, const char *class) {
    const bool several = out->layout->target_count > 1;
    char *name;
    if (asprintf(&name, "%s%s%s%s%s", class ? "p" : "prediction", several ? "_" : "",
                 several ? target->name : "", class ? "_" : "", class ? class : "") < 0) {
        fail(&out->writer.failure, SAEP_NO_MEMORY, "out of memory");
        return;
    }
    writer_text(&out->writer, name);
    free(name);
}

static void write_header(struct predictions *out, const saep_batch *batch) {
    for (size_t column = 0; column < batch->column_count; column++)
        writer_text(&out->writer, batch->column_names[column]);
    for (size_t k = 0; k < out->layout->target_count; k++) {
        const saep_target *target = &out->layout->targets[k];
        write_title(out, target, NULL);
        for (size_t i = 0; out->proba && target->classes && i < target->output_count; i++)
            write_title(out, target, target->classes[i]);
    }
    writer_end_row(&out->writer);
}

static void write_answer(struct predictions *out, const saep_target *target,
                         const saep_batch *batch, size_t row) {
    const float *outputs = batch->outputs + row * out->layout->output_count + target->first_output;
    size_t likeliest = 0;
    for (size_t i = 1; i < target->output_count; i++)
        if (outputs[i] > outputs[likeliest])
            likeliest = i;
    out->unreadable += isnan(outputs[0]) != 0;
    if (target->classes)
        writer_text(&out->writer, isnan(outputs[0]) ? NULL : target->classes[likeliest]);
    else if (batch->values && !isnan(outputs[0]))
        writer_double(&out->writer, batch->values[row]);
    else
        writer_number(&out->writer, outputs[0]);
    for (size_t i = 0; out->proba && target->classes && i < target->output_count; i++)
        writer_number(&out->writer, outputs[i]);
}

static int write_batch(const saep_batch *batch, void *user) {
    struct predictions *out = user;
    if (batch->first_row == 0)
        write_header(out, batch);
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t column = 0; column < batch->column_count; column++)
            writer_text(&out->writer, batch->cells[row * batch->column_count + column]);
        for (size_t i = 0; i < out->layout->target_count; i++)
            write_answer(out, &out->layout->targets[i], batch, row);
        writer_end_row(&out->writer);
    }
    out->rows += batch->rows;
    return writer_flush(&out->writer, false) != SAEP_OK;
}

static saep_status write_all(const struct call *call, const saep_model *model,
                             struct predictions *out, saep_error *error) {
    saep_data *data;
    saep_status status = saep_data_open(call->arguments[1], &data, error);
    if (status == SAEP_OK)
        status = saep_model_predict(model, data, call->options, write_batch, out, error);
    saep_data_free(data);
    if (writer_flush(&out->writer, true) != SAEP_OK) {
        *error = out->writer.failure;
        return error->status;
    }
    /* The same Ctrl-C may have ended the input early, which then looks complete. */
    if (status == SAEP_OK && console_interrupted())
        return fail(error, SAEP_CANCELLED, "interrupted");
    return status == SAEP_OK && out->writer.file ? saep_output_commit(out->writer.file, error)
                                                 : status;
}

static saep_status conclude(const struct call *call, const struct predictions *out,
                            const char *path, saep_error *error) {
    const size_t neutralised = out->writer.neutralised;
    if (neutralised > 0)
        console_warning("put ' before %s cell%s that a spreadsheet would run as a formula; "
                        "--keep-formulas turns this off",
                        as_count(neutralised).text, plural(neutralised));
    saep_status status = SAEP_OK;
    if (path && call->json)
        status =
            print_report(json_pack("{sIsIso}", "rows", (json_int_t)out->rows, "unreadable",
                                   (json_int_t)out->unreadable, "output", json_from_text(path)),
                         error);
    else if (path)
        console_note("wrote %s prediction%s to %s", as_count(out->rows).text, plural(out->rows),
                     path);
    if (status == SAEP_OK && out->unreadable > 0)
        return fail(error, SAEP_BAD_DATA,
                    "%s of %s pictures could not be read, and got an empty row",
                    as_count(out->unreadable).text, as_count(out->rows).text);
    return status;
}

static saep_status predict(const struct call *call, saep_error *error) {
    const char *path = call_option(call, "output");
    if (path && strcmp(path, "-") == 0)
        path = NULL;
    struct predictions out = {.proba = call_switch(call, "proba"),
                              .writer = {.path = path,
                                         .json = call->json && !path,
                                         .keep_formulas = call_switch(call, "keep-formulas")}};
    saep_model *model;
    saep_status status = saep_model_load(call->arguments[0], &model, error);
    if (status != SAEP_OK)
        return status;
    out.layout = saep_model_layout(model);
    if (out.proba && out.layout->output_count == out.layout->target_count)
        status = fail(error, SAEP_BAD_USAGE, "--proba needs classes, but %s is a regression model",
                      call->arguments[0]);
    if (status == SAEP_OK && path)
        status = call_check_output(call, path, error);
    if (status == SAEP_OK)
        status = write_all(call, model, &out, error);
    if (status == SAEP_OK)
        status = conclude(call, &out, path, error);
    saep_output_free(out.writer.file);
    saep_model_free(model);
    return status;
}

const struct command predict_command = {
    .name = "predict",
    .summary = "Predict a row for each row or picture, in order",
    .usage = "MODEL DATA [-o OUT.csv] [--proba] [options]",
    .details = "Writes CSV with a column prediction, to standard output unless -o names a file. A "
               "table's columns match by name, in any order, and it is streamed, so it may be "
               "larger than memory. Each picture file is named beside its prediction; one that "
               "cannot be read gets an empty row, and the exit status is 1.",
    .examples = "saep predict churn.saep new.csv --proba --keep-columns id -o scores.csv\n"
                "saep predict photos.saep holiday.jpg",
    .least_arguments = 2,
    .most_arguments = 2,
    .run = predict,
};
