#include "data/schema.h"

#include "base/memory.h"
#include "base/sorting.h"
#include "data/cells/numbers.h"

long input_find_level(const struct input *input, const char *text) {
    if (!input->level_count)
        return -1;
    char **found = bsearch(&text, input->levels, input->level_count, sizeof text, texts_ascending);
    return found ? found - input->levels : -1;
}

bool schema_set_loss(struct schema *schema, const char *text, size_t length) {
    struct span rest = {text, length};
    for (schema->task = TASK_REGRESSION; task_loss_name(schema->task); schema->task++)
        if (span_take(&rest, task_loss_name(schema->task)))
            break;
    double level = 0;
    const bool quantile = schema->task == TASK_QUANTILE;
    const char *end =
        quantile && span_take(&rest, ":") ? number_scan(rest.text, '.', &level) : rest.text;
    schema->quantile = (float)level;
    return task_loss_name(schema->task) && end == text + length &&
           (!quantile || (level >= 0.001 && level <= 0.999));
}

static void free_texts(char **texts, size_t count) {
    for (size_t i = 0; texts && i < count; i++)
        free(texts[i]);
    free(texts);
}

/* On failure `*copy` is still fit for free_texts. */
static bool copy_texts(char *const *texts, size_t count, char ***copy) {
    *copy = count ? NEW(char *, count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (!*copy || !((*copy)[i] = text_copy(texts[i])))
            return false;
    return true;
}

static bool copy_input(const struct input *input, struct input *copy) {
    *copy = *input;
    copy->name = text_copy(input->name);
    return copy_texts(input->levels, input->level_count, &copy->levels) && copy->name;
}

saep_status schema_copy(const struct schema *schema, struct schema *copy, saep_error *error) {
    *copy = *schema;
    char **const texts[] = {&copy->target, &copy->normal, &copy->signal.time_column,
                            &copy->signal.recording_columns};
    bool named = true;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        named &= !*texts[i] || (*texts[i] = text_copy(*texts[i]));
    copy->inputs = NEW(struct input, schema->input_count);
    copy->targets = NEW(struct schema, (size_t)schema->target_count);
    copy->parts = memory_copy(schema->parts, (size_t)schema->target_count, sizeof *copy->parts);
    bool whole = copy_texts(schema->classes, (size_t)schema->class_count, &copy->classes) &&
                 copy->inputs && copy->targets && copy->parts && named;
    for (size_t i = 0; whole && i < schema->input_count; i++)
        whole = copy_input(&schema->inputs[i], &copy->inputs[i]);
    for (int i = 0; whole && i < schema->target_count; i++)
        whole = schema_copy(&schema->targets[i], &copy->targets[i], error) == SAEP_OK;
    if (whole)
        return SAEP_OK;
    schema_free(copy);
    return FAIL_MEMORY(error);
}

void input_free(struct input *input) {
    free(input->name);
    free_texts(input->levels, input->level_count);
    *input = (struct input){0};
}

void schema_free(struct schema *schema) {
    for (size_t i = 0; schema->inputs && i < schema->input_count; i++)
        input_free(&schema->inputs[i]);
    free(schema->inputs);
    free_texts(schema->classes, (size_t)schema->class_count);
    free(schema->target);
    free(schema->normal);
    free(schema->signal.time_column);
    free(schema->signal.recording_columns);
    for (int i = 0; schema->targets && i < schema->target_count; i++)
        schema_free(&schema->targets[i]);
    free(schema->targets);
    free(schema->parts);
    *schema = (struct schema){0};
}
