/* The page about a model. */
#include "report/model_page.h"
#include "run/model_handle.h"

saep_status saep_model_html(const saep_model *model, const char *title, char **html,
                            saep_error *error) {
    if (!model || !html)
        return FAIL(error, SAEP_BAD_USAGE,
                    "saep_model_html needs a model and a place for the page");
    *html = NULL;
    struct buffer page = {0};
    const saep_status status = model_page(model->model, title ? title : "Model", &page, error);
    if (status != SAEP_OK)
        buffer_free(&page);
    *html = page.bytes;
    return status;
}
