#include "answers.h"

#include <math.h>
#include <stdlib.h>

/* "STEM" or "STEM_END"; with several targets, the target's name comes after the stem. */
static void write_title(struct answers *out, const char *stem, const saep_target *target,
                        const char *end) {
    const bool several = out->layout->target_count > 1;
    char *name;
    if (asprintf(&name, "%s%s%s%s%s", stem, several ? "_" : "", several ? target->name : "",
                 end ? "_" : "", end ? end : "") < 0) {
        fail(&out->writer.failure, SAEP_NO_MEMORY, "out of memory");
        return;
    }
    writer_text(&out->writer, name);
    free(name);
}

static size_t reason_count(const struct answers *out) {
    return out->reasons < out->layout->input_count ? out->reasons : out->layout->input_count;
}

static void write_header(struct answers *out, const saep_batch *batch) {
    for (size_t column = 0; column < batch->column_count; column++)
        writer_text(&out->writer, batch->column_names[column]);
    for (size_t k = 0; k < out->layout->target_count; k++) {
        const saep_target *target = &out->layout->targets[k];
        write_title(out, "prediction", target, NULL);
        if (out->layout->detects_anomalies)
            write_title(out, "score", target, NULL);
        for (size_t i = 0; out->proba && target->classes && i < target->output_count; i++)
            write_title(out, "p", target, target->classes[i]);
        for (int end = 0; batch->ranges && !target->classes && end < 2; end++)
            write_title(out, end ? "high" : "low", target, NULL);
        if (batch->effects)
            write_title(out, "baseline", target, NULL);
        for (size_t i = 0; batch->effects && i < reason_count(out); i++) {
            char number[24];
            snprintf(number, sizeof number, "%zu", i + 1);
            write_title(out, "reason", target, number);
            write_title(out, "effect", target, number);
        }
    }
    writer_end_row(&out->writer);
}

/* In the target's unit, and in full where floats are too coarse for that. */
static void write_value(struct answers *out, const saep_batch *batch, double value) {
    if (batch->values && isfinite(value))
        writer_double(&out->writer, value);
    else
        writer_number(&out->writer, (float)value);
}

/* The largest first; among equals, the earlier input. An input without an effect is no reason. */
static void write_reasons(struct answers *out, const double *effects) {
    const size_t inputs = out->layout->input_count;
    double bar = INFINITY;
    for (size_t rank = 0, last = 0; rank < reason_count(out); rank++) {
        double size = 0;
        size_t next = 0;
        for (size_t i = 0; i < inputs; i++) {
            const double own = fabs(effects[i]);
            if (own > size && (own < bar || (own == bar && i > last))) {
                size = own;
                next = i;
            }
        }
        writer_text(&out->writer, size > 0 ? out->layout->input_names[next] : NULL);
        writer_number(&out->writer, size > 0 ? (float)effects[next] : 0);
        bar = size;
        last = next;
    }
}

static void write_answer(struct answers *out, const saep_batch *batch, size_t row, size_t index) {
    const saep_target *target = &out->layout->targets[index];
    const float *outputs = batch->outputs + row * out->layout->output_count + target->first_output;
    const size_t at = row * out->layout->target_count + index;
    out->empty += !index && isnan(outputs[0]);
    if (out->layout->detects_anomalies)
        writer_number(&out->writer, batch->choices[at] < 0 ? NAN : (float)batch->choices[at]);
    if (target->classes)
        writer_text(&out->writer,
                    batch->choices[at] < 0 ? NULL : target->classes[batch->choices[at]]);
    else
        write_value(out, batch, batch->values ? batch->values[row] : outputs[0]);
    for (size_t i = 0; out->proba && target->classes && i < target->output_count; i++)
        writer_number(&out->writer, outputs[i]);
    for (size_t end = 0; batch->ranges && !target->classes && end < 2; end++)
        write_value(out, batch, batch->ranges[2 * at + end]);
    if (batch->effects) {
        write_value(out, batch, batch->baselines[at]);
        write_reasons(out, batch->effects + at * out->layout->input_count);
    }
}

int answers_receive(const saep_batch *batch, void *user) {
    struct answers *out = user;
    if (batch->first_row == 0)
        write_header(out, batch);
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t column = 0; column < batch->column_count; column++)
            writer_text(&out->writer, batch->cells[row * batch->column_count + column]);
        for (size_t i = 0; i < out->layout->target_count; i++)
            write_answer(out, batch, row, i);
        writer_end_row(&out->writer);
    }
    out->rows += batch->rows;
    return writer_flush(&out->writer, false) != SAEP_OK;
}

saep_status answers_finish(struct answers *answers, saep_status status, saep_error *error) {
    struct row_writer *writer = &answers->writer;
    if (writer_flush(writer, true) != SAEP_OK) {
        *error = writer->failure;
        status = error->status;
    }
    if (status == SAEP_OK && writer->file)
        status = saep_output_commit(writer->file, error);
    saep_output_free(writer->file);
    if (status == SAEP_OK && writer->neutralised > 0)
        console_warning("put ' before %s cell%s that a spreadsheet would run as a formula; "
                        "--keep-formulas turns this off",
                        as_count(writer->neutralised).text, plural(writer->neutralised));
    return status;
}
