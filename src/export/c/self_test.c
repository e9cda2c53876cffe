#include "export/c/self_test.h"

#include "base/memory.h"
#include "predict/synthetic.h"

#include <math.h>

enum { TABLE_ROWS = 3 };

static saep_status predict(const struct model *model, const struct raw_rows *rows, float *results,
                           saep_error *error) {
    struct predictor *predictor = NULL;
    TRY(predictor_create(model, &predictor, error));
    const saep_status status = predictor_raw(predictor, NULL, rows, results, error);
    predictor_free(predictor);
    return status;
}

static saep_status try_table(const struct model *model, struct self_test *test, float *results,
                             saep_error *error) {
    const struct schema *schema = &model->schema;
    const size_t cells = test->rows * schema->input_count;
    SCOPED(synthetic_rows_free) struct raw_rows drawn;
    TRY(synthetic_rows(model, test->rows, &drawn, error));
    test->numbers = NEW(float, cells);
    test->texts = NEW(const char *, cells);
    if (!test->numbers || !test->texts)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < cells; i++) {
        const struct input *input = &schema->inputs[i % schema->input_count];
        if (input_passing(input) == PASSED_AS_TEXT) {
            const char *level = drawn.categories[test->text_count];
            const bool sparse = input_features(input) == FEATURES_ENTRIES;
            test->texts[test->text_count++] = level ? level : sparse ? "0:1 3:0.5" : "Any 2 words";
        } else {
            const double value = drawn.numbers[test->number_count] + input->conversion.origin;
            test->numbers[test->number_count++] = (float)value;
        }
    }
    return predict(model, &(struct raw_rows){test->rows, test->numbers, .categories = test->texts},
                   results, error);
}

/* As runtime/whole_test.c makes it. */
static saep_status try_noise(const struct model *model, struct self_test *test, float *results,
                             saep_error *error) {
    const struct schema *schema = &model->schema;
    const bool signal = schema->signal.length > 0;
    const size_t channels = signal ? schema->input_count : (size_t)schema->image.channels;
    test->noise_count = signal ? schema_samples(schema) : shape_size(schema->image);
    test->number_count = 2 * channels;
    test->numbers = NEW(float, test->number_count);
    OWNED float *samples = NEW(float, test->noise_count);
    OWNED uint8_t *pixels = NEW(uint8_t, test->noise_count);
    if (!test->numbers || !samples || !pixels)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < channels; k++) {
        const bool measured = signal && !schema->signal.rate;
        const float centre = measured ? schema->inputs[k].centre : 0;
        const float reach = measured ? 2 * schema->inputs[k].spread : 0.125F;
        test->numbers[2 * k] = signal ? centre - reach : 0;
        test->numbers[2 * k + 1] = signal ? reach / 128 : 1;
    }
    uint32_t state = 0;
    for (size_t i = 0; i < test->noise_count; i++) {
        const float *channel = test->numbers + 2 * (i % MAX(channels, 1));
        state = state * 1664525U + 1013904223U;
        pixels[i] = (uint8_t)(state >> 24);
        samples[i] = channel[0] + channel[1] * (float)pixels[i];
    }
    const struct raw_rows row = {1, .pixels = signal ? NULL : pixels,
                                 .samples = signal ? samples : NULL};
    return predict(model, &row, results, error);
}

/* 1 for a probability. */
static float usual_spread(const struct model *model, size_t output) {
    const struct schema *schema = &model->schema;
    for (int i = 0; i < schema->target_count; i++)
        if (!schema->parts[i].classes && target_first_output(schema, i) == output)
            return schema->parts[i].spread;
    return schema->class_count || schema->target_count ? 1 : fabsf(model->scale);
}

saep_status self_test_create(const struct model *model, struct self_test *test, saep_error *error) {
    const bool table = schema_is_table(&model->schema);
    *test = (struct self_test){.rows = table ? TABLE_ROWS : 1};
    const size_t outputs = (size_t)schema_outputs(&model->schema);
    OWNED float *results = NEW(float, test->rows *outputs);
    test->limits = NEW(float, 2 * test->rows * outputs);
    if (!results || !test->limits)
        return FAIL_MEMORY(error);
    TRY((table ? try_table : try_noise)(model, test, results, error));
    /* Boards round in other ways and orders than this machine. */
    for (size_t i = 0; i < test->rows * outputs; i++) {
        const double value = results[i] + model->schema.conversion.origin;
        const double slack =
            1e-3 * usual_spread(model, i % outputs) + 1e-4 * fabsf(results[i]) + 3e-7 * fabs(value);
        test->limits[2 * i] = (float)(value - slack);
        test->limits[2 * i + 1] = (float)(value + slack);
    }
    return SAEP_OK;
}

void self_test_free(struct self_test *test) {
    free(test->numbers);
    free((void *)test->texts);
    free(test->limits);
    *test = (struct self_test){0};
}
