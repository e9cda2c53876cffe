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
    struct evaluation evaluation;
    saep_status status = evaluate_data(model, data, options, &evaluation, error);
    if (status == SAEP_OK)
        status = answer_json(evaluation_json(&model->model->schema, &evaluation), json, error);
    metrics_free(&evaluation.metrics);
    saep_free(evaluation.importances);
    return status;
}

saep_status saep_model_export(const saep_model *model, const char *format, const char *path,
                              const char *name, saep_error *error) {
    REQUIRE(model && path);
    return export_as(model->model, format, path, name, error);
}

saep_status saep_model_html(const saep_model *model, const char *title, char **html,
                            saep_error *error) {
    REQUIRE_PLACE(html);
    REQUIRE(model);
    struct buffer page = {0};
    const saep_status status = model_page(model->model, title ? title : "Model", &page, error);
    if (status != SAEP_OK)
        buffer_free(&page);
    *html = page.bytes;
    return status;
}
