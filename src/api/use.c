/* Using a model on data, deploying it and explaining it. */
#include "api/checks.h"
#include "report/reports.h"

saep_status saep_model_predict(const saep_model *model, const saep_data *data,
                               const saep_options *options, saep_batch_receiver receiver,
                               void *user, saep_error *error) {
    REQUIRE(model && data && receiver);
    return predict_data(model, data, options, receiver, user, error);
}

saep_status saep_model_evaluate(const saep_model *model, const saep_data *data,
                                const saep_options *options, char **json, saep_error *error) {
    REQUIRE_PLACE(json);
    REQUIRE(model && data);
    SCOPED(evaluation_free) struct evaluation evaluation;
    TRY(evaluate_data(model, data, options, &evaluation, error));
    return answer_json(evaluation_json(model->model, &evaluation), json, error);
}

saep_status saep_model_export_with(const saep_model *model, const char *format, const char *path,
                                   const char *name, const saep_options *options,
                                   saep_error *error) {
    REQUIRE(model && path);
    return export_as(model->model, format, path, name, options, error);
}

saep_status saep_model_export(const saep_model *model, const char *format, const char *path,
                              const char *name, saep_error *error) {
    REQUIRE(model && path);
    return export_as(model->model, format, path, name, NULL, error);
}

saep_status saep_model_importance(const saep_model *model, double *shares, saep_error *error) {
    REQUIRE(model && shares);
    return typical_importance(model, shares, error);
}

static saep_status make_page(const saep_model *model, const char *title, const saep_data *data,
                             const saep_options *options, char **html, saep_error *error) {
    SCOPED(findings_free) struct findings findings;
    TRY(findings_create(model, data, options, &findings, error));
    struct buffer page = {0};
    const saep_status status =
        model_page(model->model, &findings, title ? title : "Model", &page, error);
    if (status != SAEP_OK)
        buffer_free(&page);
    *html = page.bytes;
    return status;
}

saep_status saep_model_html(const saep_model *model, const char *title, char **html,
                            saep_error *error) {
    REQUIRE_PLACE(html);
    REQUIRE(model);
    return make_page(model, title, NULL, NULL, html, error);
}

saep_status saep_model_html_with(const saep_model *model, const char *title, const saep_data *data,
                                 const saep_options *options, char **html, saep_error *error) {
    REQUIRE_PLACE(html);
    REQUIRE(model);
    return make_page(model, title, data, options, html, error);
}
