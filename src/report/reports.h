/* Typed results as JSON, pages and folders. A new JSON value is NULL if memory runs out. */
#ifndef SAEP_REPORT_REPORTS_H
#define SAEP_REPORT_REPORTS_H

#include "prune/finished.h"
#include "report/json.h"
#include "run/findings.h"

/* The objects of the commands' --json, and of saep_options_describe. */
json_t *info_json(void);
json_t *options_json(void);
json_t *model_json(const struct model *model);
json_t *fit_json(const struct model *model, const struct fit_result *result);
json_t *evaluation_json(const struct model *model, const struct evaluation *evaluation);
json_t *study_json(const struct results *results);
json_t *pruning_json(const struct pruning *pruning, const struct schema *schema);

/* One self-contained page. The findings may be all zero. */
saep_status model_page(const struct model *model, const struct findings *findings,
                       const char *title, struct buffer *out, saep_error *error);

/* Creates the folder and fails as writing would: for asking before long work. */
saep_status study_folder_prepare(const char *folder, saep_error *error);

/* For results with at least one data set. The options have the observer and "keep-formulas". */
saep_status study_folder_write(const struct results *results, const char *folder,
                               const saep_options *options, saep_error *error);

#endif
