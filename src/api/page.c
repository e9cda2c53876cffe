/* The page about a model. */
#include "api/model_handle.h"
#include "api/options.h"
#include "study/model_page.h"

/* The story names a preset and the options that depart from it. What this version does not know
 * is left at its default. */
static saep_status selected_on_training(const struct model *model, bool *training,
                                        saep_error *error) {
    static const char *const names[] = {"preset", "select-on"};
    const json_t *told = json_object_get(model->story, "options");
    saep_options *options = NULL;
    TRY(saep_options_create(&options, error));
    bool lacks_memory = false;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = json_string_value(json_object_get(told, names[i]));
        lacks_memory |= saep_options_set(options, names[i], value, NULL) == SAEP_NO_MEMORY;
    }
    *training = option_equals(options, "select-on", "training");
    saep_options_free(options);
    return lacks_memory ? FAIL_MEMORY(error) : SAEP_OK;
}

saep_status saep_model_html(const saep_model *model, const char *title, char **html,
                            saep_error *error) {
    if (!model || !html)
        return FAIL(error, SAEP_BAD_USAGE,
                    "saep_model_html needs a model and a place for the page");
    *html = NULL;
    bool training = false;
    TRY(selected_on_training(model->model, &training, error));
    struct buffer page = {0};
    const saep_status status =
        model_page(model->model, title ? title : "Model", training, &page, error);
    if (status != SAEP_OK)
        buffer_free(&page);
    *html = page.bytes;
    return status;
}
