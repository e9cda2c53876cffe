#include "base/memory.h"
#include "export/c/parts.h"
#include "export/export.h"
#include "model/subset.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { LINE_WIDTH = 96 };

/* Writes arrays, one at a time. */
struct tables {
    struct buffer *out;
    struct c_needs *needs;
    size_t line_start, item_bytes, items;
    size_t largest; /* word */
};

static void add_float(struct buffer *out, float value) {
    const float finite = CLAMP(value, -FLT_MAX, FLT_MAX);
    const bool whole = fabsf(finite) < 1e9F && finite == floorf(finite);
    buffer_print(out, whole ? "%.1ff" : "%.9gf", (double)finite);
}

static void new_line(struct tables *tables) {
    tables->line_start = tables->out->length;
    buffer_text(tables->out, "\n   ");
}

static void open_array(struct tables *tables, const char *comment, const char *declaration,
                       size_t item_bytes) {
    buffer_print(tables->out, "\n/* %s */\nstatic const %s[] = {", comment, declaration);
    tables->item_bytes = item_bytes;
    tables->items = tables->line_start = 0;
}

static void next_item(struct tables *tables) {
    if (!tables->line_start || tables->out->length - tables->line_start > LINE_WIDTH - 16)
        new_line(tables);
    buffer_text(tables->out, " ");
    tables->needs->table_bytes += tables->item_bytes;
    tables->items++;
}

static void add_integer(struct tables *tables, long value) {
    next_item(tables);
    buffer_print(tables->out, "%ld,", value);
}

static void add_real(struct tables *tables, float value) {
    next_item(tables);
    add_float(tables->out, value);
    buffer_text(tables->out, ",");
}

static void add_word(struct tables *tables, size_t value) {
    tables->largest = MAX(tables->largest, value);
    add_integer(tables, (long)value);
}

/* Starts a line with one of the source's own constants: the name in capitals. */
static void add_named(struct tables *tables, const char *kind, const char *name) {
    next_item(tables);
    buffer_text(tables->out, kind);
    for (; *name; name++)
        buffer_add(tables->out, (char[]){c_capital(*name)}, 1);
    buffer_text(tables->out, ",");
}

static void close_array(struct tables *tables) {
    if (!tables->items) /* C has no empty arrays */
        add_integer(tables, 0);
    buffer_text(tables->out, "\n};\n");
}

/* As numbers: C99 promises string literals of only 4,095 bytes. */
static void add_names(struct tables *tables, char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        new_line(tables);
        buffer_text(tables->out, " /* ");
        c_add_comment(tables->out, names[i]);
        buffer_text(tables->out, " */");
        for (size_t at = 0, length = strlen(names[i]); at <= length; at++)
            add_integer(tables, (unsigned char)names[i][at]);
    }
}

static void add_stored(struct tables *tables, const unsigned char *values, size_t count) {
    for (size_t i = 0; i < count; i++, values += tables->item_bytes) {
        union {
            float real;
            uint16_t half;
            int8_t step;
        } value = {0};
        memcpy(&value, values, tables->item_bytes);
        if (tables->item_bytes == sizeof(float))
            add_real(tables, value.real);
        else
            add_integer(tables, tables->item_bytes == sizeof(uint16_t) ? value.half : value.step);
    }
    close_array(tables);
}

static saep_status write_parameters(const struct model *model, struct tables *tables,
                                    saep_error *error) {
    static const char *const WEIGHT_TYPES[PRECISION_COUNT] = {"float", "uint16_t", "int8_t"};
    const enum precision precision = model->precision;
    struct stored stored;
    const saep_status status =
        stored_create(&model->network, 0, model->network.layer_count, precision, &stored, error);
    if (status == SAEP_OK) {
        buffer_print(tables->out, "\ntypedef %s weight_type;\ntypedef %s bias_type;\n",
                     WEIGHT_TYPES[precision], precision == PRECISION_F32 ? "float" : "uint16_t");
        open_array(tables, "Layer after layer: [slots][width] per feature, or [inputs][units].",
                   "weight_type WEIGHTS", precision_weight_bytes(precision));
        add_stored(tables, stored.weights, stored.weight_count);
        open_array(tables, "One per unit.", "bias_type BIASES", precision_bias_bytes(precision));
        add_stored(tables, stored.biases, stored.bias_count);
    }
    if (status == SAEP_OK && precision == PRECISION_INT8) {
        open_array(tables, "One per unit, or per embedded feature: the upper half of a float.",
                   "uint16_t SCALES", sizeof(uint16_t));
        add_stored(tables, stored.scales, stored.scale_count);
    }
    stored_free(&stored);
    return status;
}

static void write_knots_and_names(const struct model *model, struct tables *tables) {
    const struct schema *schema = &model->schema;
    const struct features *features = &model->features;
    if (features->count) {
        open_array(tables, "Each number's knots.", "float KNOTS", sizeof(float));
        for (int i = 0; i < features->count; i++)
            for (int k = 0; features->items[i].knots && k < features->items[i].slots - 1; k++)
                add_real(tables, features->items[i].knots[k]);
        close_array(tables);
        open_array(tables, "Each category's levels.", "unsigned char LEVELS", 1);
        for (int i = 0; i < features->count; i++) {
            const struct input *input = &schema->inputs[features->items[i].input];
            add_names(tables, input->levels, input->level_count);
        }
        close_array(tables);
    }
    if (schema->class_count) {
        open_array(tables, "The classes.", "unsigned char CLASSES", 1);
        add_names(tables, schema->classes, (size_t)schema->class_count);
        close_array(tables);
    }
}

/* The input's index among the numbers, or among the categories. */
static size_t raw_index(const struct schema *schema, int input) {
    const bool category = schema->inputs[input].kind == INPUT_CATEGORY;
    size_t index = 0;
    for (int i = 0; i < input; i++)
        index += (schema->inputs[i].kind == INPUT_CATEGORY) == category;
    return index;
}

static void write_features(const struct model *model, struct tables *tables) {
    static const char *const PARTS[PART_COUNT] = {"value", "month", "day", "weekday", "hour"};
    open_array(tables, "Each feature: what it takes, from which input, and its slots.",
               "word FEATURES", tables->item_bytes);
    for (int i = 0; i < model->features.count; i++) {
        const struct feature *feature = &model->features.items[i];
        new_line(tables);
        add_named(tables, "TAKE_", feature->knots ? PARTS[feature->part] : "level");
        add_word(tables, raw_index(&model->schema, feature->input));
        add_word(tables, (size_t)feature->slots);
    }
    close_array(tables);
}

/* The floats of `work` that a layer's output has until its last reader is done. */
struct span_in_use {
    size_t place, size;
    int last_reader;
};

/* spans[0] is the input's and spans[1 + layer] a layer's. Each takes the lowest place free. */
static size_t place_layers(const struct network *network, struct span_in_use *spans) {
    for (int i = 0; i < network->layer_count; i++)
        for (int s = 0; s < network->layers[i].source_count; s++)
            spans[1 + network->layers[i].sources[s]].last_reader = i;
    size_t end = spans[0].size = shape_size(network->input);
    for (int i = 0; i < network->layer_count; i++) {
        struct span_in_use *span = &spans[1 + i];
        span->size = shape_size(network->layers[i].shape);
        for (const struct span_in_use *other = spans; other < span;) {
            const bool clash = other->last_reader >= i && other->place < span->place + span->size &&
                               span->place < other->place + other->size;
            span->place = clash ? other->place + other->size : span->place;
            other = clash ? spans : other + 1;
        }
        end = MAX(end, span->place + span->size);
    }
    return end;
}

static void write_step(const struct network *network, int index, const struct span_in_use *spans,
                       struct tables *tables) {
    static const char *const KINDS[] = {"embed", "dense", "convolve", "pool", "mean", "add"};
    static const char *const ACTIVATIONS[ACTIVATION_COUNT] = {"none", "relu", "sigmoid", "silu"};
    const struct layer *layer = &network->layers[index];
    const struct shape from = network_source_shape(network, layer->sources[0]);
    new_line(tables);
    add_named(tables, "STEP_", KINDS[layer->kind]);
    add_word(tables, spans[1 + index].place);
    if (layer->weight_count)
        add_word(tables, (size_t)layer->units);
    if (layer->kind == LAYER_DENSE || layer->kind == LAYER_CONVOLUTION)
        add_named(tables, "APPLY_", ACTIVATIONS[layer->activation]);
    if (layer->kind == LAYER_DENSE)
        add_word(tables, (size_t)layer->source_count);
    for (int s = 0; layer->kind != LAYER_EMBED && s < layer->source_count; s++) {
        add_word(tables, spans[1 + layer->sources[s]].place);
        if (layer->kind == LAYER_DENSE)
            add_word(tables, spans[1 + layer->sources[s]].size);
    }
    if (layer->kind != LAYER_DENSE && layer->kind != LAYER_EMBED) {
        add_word(tables, (size_t)from.height);
        add_word(tables, (size_t)from.width);
        add_word(tables, (size_t)from.channels);
    }
}

/* Everything made of words, whose width is `word_bytes`. */
static void write_words(const struct model *model, const struct span_in_use *spans,
                        size_t word_bytes, struct tables *tables) {
    buffer_print(tables->out, "\ntypedef uint%zu_t word;\n", 8 * word_bytes);
    tables->item_bytes = word_bytes;
    if (model->features.count)
        write_features(model, tables);
    open_array(tables, "Each step, where in `work` it writes, and what its function reads.",
               "word STEPS", word_bytes);
    for (int i = 0; i < model->network.layer_count; i++) {
        write_step(&model->network, i, spans, tables);
        if (model_layer_share(model, i) == 0)
            continue;
        add_named(tables, "STEP_", "output");
        add_word(tables, spans[1 + i].place);
    }
    new_line(tables);
    add_named(tables, "STEP_", "end");
    close_array(tables);
}

static void write_constants(const struct model *model, struct tables *tables) {
    buffer_text(
        tables->out,
        "\nenum { TAKE_VALUE, TAKE_MONTH, TAKE_DAY, TAKE_WEEKDAY, TAKE_HOUR, TAKE_LEVEL };\n"
        "enum { APPLY_NONE, APPLY_RELU, APPLY_SIGMOID, APPLY_SILU };\n"
        "enum { STEP_EMBED, STEP_DENSE, STEP_CONVOLVE, STEP_POOL, STEP_MEAN, STEP_ADD, "
        "STEP_OUTPUT, STEP_END };\n");
    open_array(tables, "What each STEP_OUTPUT counts for.", "float SHARES", sizeof(float));
    for (int i = 0; i < model->network.layer_count; i++)
        if (model_layer_share(model, i) != 0)
            add_real(tables, model_layer_share(model, i));
    close_array(tables);
    open_array(tables, "The sum's scale and shift; a value's least and most.", "float FINISH",
               sizeof(float));
    add_real(tables, model->scale);
    add_real(tables, model->shift);
    add_real(tables, model->low);
    add_real(tables, model->high);
    close_array(tables);
}

/* The numbers less their origins get room at the end of `work`. */
static void write_origins(const struct schema *schema, struct tables *tables) {
    open_array(tables, "The target's origin, then each number's, as sums of two floats.",
               "float ORIGINS", sizeof(float));
    add_real(tables, origin_head(schema->conversion));
    add_real(tables, origin_tail(schema->conversion));
    for (size_t i = 0; i < schema->input_count; i++) {
        const struct input *input = &schema->inputs[i];
        if (input->kind != INPUT_NUMBER && input->kind != INPUT_DATE)
            continue;
        add_real(tables, origin_head(input->conversion));
        add_real(tables, origin_tail(input->conversion));
        tables->needs->work_floats++;
    }
    close_array(tables);
}

saep_status c_tables_write(const struct model *model, struct buffer *source, struct c_needs *needs,
                           saep_error *error) {
    struct span_in_use *spans = NEW(struct span_in_use, (size_t)model->network.layer_count + 1);
    if (!spans)
        return FAIL_MEMORY(error);
    needs->work_floats = place_layers(&model->network, spans);

    /* A dry run finds the largest word. */
    struct tables trial = {.out = &(struct buffer){.failed = true}, .needs = &(struct c_needs){0}};
    write_words(model, spans, sizeof(uint32_t), &trial);

    struct tables tables = {.out = source, .needs = needs};
    write_constants(model, &tables);
    if (c_has_origins(&model->schema))
        write_origins(&model->schema, &tables);
    write_words(model, spans, trial.largest > UINT16_MAX ? 4 : 2, &tables);
    free(spans);
    write_knots_and_names(model, &tables);
    return write_parameters(model, &tables, error);
}
