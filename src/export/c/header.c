#include "export/c/parts.h"

#include <string.h>

/* Upper bounds for the loops, as Thumb-2 at -Os or -O2. */
enum { CODE_BYTES = 3000, FRAME_BYTES = 400, LONGEST_MACRO = 48 };

struct writer {
    struct buffer *out;
    const char *prefix;
    json_t *macros; /* those defined so far */
};

static void define_origin(struct writer *writer, const char *name, double origin) {
    if (origin == 0)
        return;
    c_add_template(writer->out, "#define @_ORIGIN_", writer->prefix);
    buffer_print(writer->out, "%s (%.14e)\n", name, origin);
}

/* A name's letters and digits in capitals; its index where that is not enough to tell it apart. */
static void define_index(struct writer *writer, const char *kind, const char *name, size_t index,
                         const char *note, double origin) {
    struct buffer macro = {0};
    buffer_text(&macro, kind);
    for (const char *at = name; *at && macro.length < LONGEST_MACRO; at++) {
        if (!c_is_letter_or_digit(*at))
            continue;
        buffer_text(&macro, at == name || !c_is_letter_or_digit(at[-1]) ? "_" : "");
        buffer_add(&macro, (char[]){c_capital(*at)}, 1);
    }
    while (!macro.failed &&
           (macro.length == strlen(kind) || json_object_get(writer->macros, macro.bytes)))
        buffer_print(&macro, "_%zu", index);
    if (macro.failed || json_object_set_new(writer->macros, macro.bytes, json_null()) != 0) {
        writer->out->failed = true;
    } else {
        c_add_template(writer->out, "#define @_", writer->prefix);
        buffer_print(writer->out, "%s %zu /* ", macro.bytes, index);
        c_add_comment(writer->out, name);
        buffer_print(writer->out, "%s */\n", note);
        define_origin(writer, macro.bytes, origin);
    }
    buffer_free(&macro);
}

static void define_count(struct writer *writer, const char *name, size_t count) {
    c_add_template(writer->out, "#define @_", writer->prefix);
    buffer_print(writer->out, "%s %zu\n", name, count);
}

static void define_inputs(struct writer *writer, const struct schema *schema, bool categories) {
    size_t count = 0;
    buffer_print(writer->out, "\n/* Indexes into `%s`. */\n",
                 categories ? "categories" : "numbers");
    for (size_t i = 0; i < schema->input_count; i++) {
        const struct input *input = &schema->inputs[i];
        if ((input->kind == INPUT_CATEGORY) == categories)
            define_index(writer, categories ? "CATEGORY" : "NUMBER", input->name, count++,
                         input->kind == INPUT_DATE ? ", in days since 1970" : "",
                         input->conversion.origin);
    }
    define_count(writer, categories ? "CATEGORIES" : "NUMBERS", count);
}

static void define_layout(struct writer *writer, const struct model *model) {
    const struct schema *schema = &model->schema;
    if (model->features.count) {
        define_inputs(writer, schema, false);
        define_inputs(writer, schema, true);
    } else {
        buffer_text(writer->out, "\n");
        define_count(writer, "HEIGHT", (size_t)schema->image.height);
        define_count(writer, "WIDTH", (size_t)schema->image.width);
        define_count(writer, "CHANNELS", (size_t)schema->image.channels);
    }
    buffer_text(writer->out, schema->class_count ? "\n/* Indexes into `out`. */\n" : "\n");
    for (int i = 0; i < schema->class_count; i++)
        define_index(writer, "CLASS", schema->classes[i], (size_t)i, "", 0);
    define_count(writer, "OUTPUTS", (size_t)schema_outputs(schema));
    define_origin(writer, "OUTPUT", schema->conversion.origin);
}

static void declare_functions(struct writer *writer, const struct model *model) {
    const bool table = model->features.count > 0, classes = model->schema.class_count > 0;
    const char *inputs = table ? "const float *numbers, const char *const *categories"
                               : "const unsigned char *pixels";
    struct buffer text = {0};
    buffer_print(
        &text,
        "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
        "/* Fills `out` with %s.\n * %s */\n"
        "void $_predict(%s, float *out);\n\n"
        "/* The same in the caller's work[@_WORK_FLOATS], for small stacks. */\n"
        "void $_predict_in(%s, float *out,\n    float *work);\n%s",
        classes ? "each class's probability" : "the predicted value",
        table ? "NaN, an infinity, NULL and a category that training never saw are missing."
              : "The pixels are height x width x channels, each from 0 to 255.",
        inputs, inputs,
        classes ? "\n/* As spelled in the training data; NULL if there is no such class. */\n"
                  "const char *$_class_name(int index);\n"
                : "");
    if (c_has_origins(&model->schema))
        buffer_print(&text,
                     "\n/* A float has seven digits, too few for the values that have an @_ORIGIN_ "
                     "above, so the\n"
                     " * functions above blur them. This one does not: subtract the origin from "
                     "each such number\n"
                     " * before you round it to a float, and add @_ORIGIN_OUTPUT, if any, to `out` "
                     "as a double. */\n"
                     "void $_predict_relative(%s, float *out,\n    float *work);\n",
                     inputs);
    buffer_text(&text, "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
    writer->out->failed |= text.failed;
    c_add_template(writer->out, text.failed ? "" : text.bytes, writer->prefix);
    buffer_free(&text);
}

saep_status c_header_write(const struct model *model, const char *prefix, struct c_needs needs,
                           struct buffer *header, saep_error *error) {
    struct writer writer = {header, prefix, json_object()};
    buffer_text(header, "/* Predicts ");
    c_add_comment(header, model->schema.target ? model->schema.target : "the label");
    buffer_print(header,
                 " (%s). Exported by saep " SAEP_VERSION ".\n"
                 " * Members: %d. Parameters: %zu, as %s.\n"
                 " *\n"
                 " * Flash: %zu bytes of constants, and under %d bytes of code on a Cortex-M.\n"
                 " * RAM:   %zu bytes of stack during a call.\n"
                 " *\n"
                 " * C99 or C++; no library, no heap, no mutable globals. Do not build it with\n"
                 " * -ffast-math. Any number of threads may call it at once. */\n",
                 task_name(model->schema.task), model->member_count,
                 network_parameters(&model->network), precision_name(model->precision),
                 needs.table_bytes, CODE_BYTES, needs.work_floats * sizeof(float) + FRAME_BYTES);
    c_add_template(header, "#ifndef @_SAEP_H\n#define @_SAEP_H\n", prefix);
    define_layout(&writer, model);
    buffer_text(header, "\n");
    define_count(&writer, "WORK_FLOATS", needs.work_floats);
    declare_functions(&writer, model);
    header->failed |= !writer.macros;
    json_decref(writer.macros);
    return buffer_status(header, error);
}
