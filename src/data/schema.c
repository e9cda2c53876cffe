#include "data/schema.h"

#include "base/memory.h"
#include "base/sorting.h"

long input_find_level(const struct input *input, const char *text) {
    if (!input->level_count)
        return -1;
    char **found = bsearch(&text, input->levels, input->level_count, sizeof text, texts_ascending);
    return found ? found - input->levels : -1;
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
    copy->target = schema->target ? text_copy(schema->target) : NULL;
    copy->inputs = NEW(struct input, schema->input_count);
    bool whole = copy_texts(schema->classes, (size_t)schema->class_count, &copy->classes) &&
                 copy->inputs && (copy->target || !schema->target);
    for (size_t i = 0; whole && i < schema->input_count; i++)
        whole = copy_input(&schema->inputs[i], &copy->inputs[i]);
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
    *schema = (struct schema){0};
}
