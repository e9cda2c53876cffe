/* Times prediction on one core, beside the latency model's estimate. One JSON object per line.
 *     predict            random models of many shapes
 *     predict MODEL...   model files, on rows drawn from their own knots and levels
 *     predict --int8 MODEL COPY   only writes a rounded copy */
#include "base/machine.h"
#include "base/memory.h"
#include "export/integer/integer.h"
#include "model/file.h"
#include "model/subset.h"
#include "predict/latency.h"
#include "predict/synthetic.h"

#include <stdio.h>
#include <string.h>

static const double SECONDS = 0.1;

/* None of these is among the calibration's own probes. */
static const struct synthetic_plan PLANS[] = {
    {"e4 d32r d3", 1, PRECISION_F32, 4, 2, {0}},
    {"e4 d128r d128r d128r d2", 1, PRECISION_INT8, 14, 8, {0}},
    {"e4 d64r d64r d2", 6, PRECISION_INT8, 6, 8, {0}},
    {"e4 d32r d32r d2", 15, PRECISION_INT8, 6, 8, {0}},
    {"e4 d32r d1", 3, PRECISION_INT8, 35, 45, {0}},
    {"e4 d96r d96r d7", 2, PRECISION_F16, 12, 0, {0}},
    {"e4 d128r d128r d26", 10, PRECISION_F32, 16, 0, {0}},
    {"e4 d256r d256r d256r d2", 5, PRECISION_F16, 20, 10, {0}},
    {"e8 d128u d1", 10, PRECISION_F32, 50, 0, {0}},
    {"d32r<0 d32r d10", 6, PRECISION_F32, 0, 0, {28, 28, 1}},
    {"d32r<0 d32r d10", 6, PRECISION_INT8, 0, 0, {28, 28, 1}},
    {"c8r<0 p c8r c16r p c16r c24r p c24r d10", 2, PRECISION_F32, 0, 0, {28, 28, 1}},
    {"c16r<0 p d64r d10", 5, PRECISION_F32, 0, 0, {28, 28, 1}},
    {"c16r<0 d10", 3, PRECISION_F32, 0, 0, {28, 28, 1}},
    {"c16r<0 p c32r p d32r d10", 2, PRECISION_INT8, 0, 0, {28, 28, 1}},
    {"c32r<0 c32r p c64r c64r p c128r c128r g d10", 1, PRECISION_F32, 0, 0, {32, 32, 3}},
};

static saep_error error;

static void require(saep_status status) {
    if (status == SAEP_OK)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(1);
}

static double time_batch(const struct model *model, const struct raw_rows *rows) {
    struct predictor *predictor;
    float *out = memory_zeroed(rows->count, (size_t)schema_outputs(&model->schema) * sizeof *out);
    require(out ? predictor_create(model, &predictor, &error) : FAIL_MEMORY(&error));
    double best = 1e9;
    for (const double end = machine_seconds() + SECONDS; machine_seconds() < end;) {
        const double start = machine_seconds();
        require(predictor_raw(predictor, NULL, rows, out, &error));
        const double seconds = machine_seconds() - start;
        best = MIN(best, seconds);
    }
    predictor_free(predictor);
    free(out);
    return 1e6 * best / (double)rows->count;
}

/* Of the first row, as --integer computes it; or 0 if that refuses the model. */
static double time_integers(struct model *model, const struct raw_rows *rows) {
    if (!model->network.reach) { /* the time does not depend on the ranges */
        model->network.reach = REACH_OF_ONE;
        for (int i = 0; i < model->network.layer_count; i++)
            model->network.layers[i].reach = REACH_OF_ONE + 4;
    }
    SCOPED(program_free) struct program program;
    if (program_compile(model, &program, NULL) != SAEP_OK)
        return 0;
    OWNED int16_t *work = NEW(int16_t, machine_work(&program));
    OWNED float *out = NEW(float, program.outputs);
    require(work && out ? SAEP_OK : FAIL_MEMORY(&error));
    const void *values = model->schema.signal.length ? (const void *)rows->samples
                         : model->features.count     ? (const void *)rows->numbers
                                                     : rows->pixels;
    double best = 1e9;
    for (const double end = machine_seconds() + SECONDS; machine_seconds() < end;) {
        const double start = machine_seconds();
        machine_predict(&program, values, rows->categories, work, out);
        const double seconds = machine_seconds() - start;
        best = MIN(best, seconds);
    }
    return 1e6 * best;
}

static void report(const char *name, struct model *model, const struct latency_costs *costs) {
    struct raw_rows rows;
    size_t bytes;
    double single;
    require(model_file_bytes(model, &bytes, &error));
    require(synthetic_rows(model, model->features.count ? 240 : 12, &rows, &error));
    require(time_single_rows(model, &rows, SECONDS, &single, &error));
    printf("{\"row_us\": %8.2f, \"estimate_us\": %8.2f, \"batch_us\": %8.2f, \"integer_us\": "
           "%8.2f, \"bytes\": %7zu, "
           "\"precision\": \"%s\", \"size\": %d, \"model\": \"%s\"}\n",
           single, latency_estimate(costs, &model->network, model->precision),
           time_batch(model, &rows), time_integers(model, &rows), bytes,
           precision_name(model->precision), model->member_count, name);
    synthetic_rows_free(&rows);
    model_free(model);
}

static int write_int8(const char *path, const char *copy_path) {
    struct model *model, *copy;
    require(model_load(path, &model, &error));
    require(model_convert(model, PRECISION_INT8, &copy, &error));
    require(model_save(copy, copy_path, &error));
    model_free(model);
    model_free(copy);
    return 0;
}

int main(int count, char **arguments) {
    if (count == 4 && strcmp(arguments[1], "--int8") == 0)
        return write_int8(arguments[2], arguments[3]);
    struct latency_costs costs;
    struct model *model;
    const double start = machine_seconds();
    require(latency_calibrate(&costs, &error));
    fprintf(stderr, "calibrated in %.2f s:", machine_seconds() - start);
    for (int i = 0; i < LATENCY_TERMS; i++)
        fprintf(stderr, " %g", costs.terms[i]);
    fprintf(stderr, "\n");
    for (int i = 1; i < count; i++) {
        require(model_load(arguments[i], &model, &error));
        report(arguments[i], model, &costs);
    }
    for (size_t i = 0; count == 1 && i < COUNT_OF(PLANS); i++) {
        require(synthetic_model(&PLANS[i], &model, &error));
        report(PLANS[i].layers, model, &costs);
    }
    return 0;
}
