/* What the parts of the public interface share: reading a saep_data, and answering in JSON. */
#ifndef SAEP_RUN_HANDLES_H
#define SAEP_RUN_HANDLES_H

#include "data/dataset.h"
#include "options/settings.h"
#include "run/model_handle.h"

#include <jansson.h>

/* Rows that were read from a saep_data, which must outlive them. */
struct reading;

/* Infers a schema, with the training and test parts pooled, and says what it read. */
saep_status data_read_pooled(const saep_data *data, const saep_options *options, struct run *run,
                             struct reading **reading, saep_error *error);

/* The same from the first part alone. `*test` is the second in that schema, or NULL. */
saep_status data_read_parts(const saep_data *data, const saep_options *options, struct run *run,
                            struct reading **reading, struct reading **test, saep_error *error);

/* In `settings->schema`, which is borrowed; the test part where there is one. */
saep_status data_read_for(const saep_data *data, const struct read_settings *settings,
                          enum purpose purpose, struct run *run, struct reading **reading,
                          saep_error *error);

/* The labelled rows of the schema's classes, likewise. */
saep_status data_read_as(const saep_data *data, const struct schema *schema,
                         const saep_options *options, struct run *run, struct reading **reading,
                         saep_error *error);

const struct schema *reading_schema(const struct reading *reading);
const struct dataset *reading_dataset(const struct reading *reading);

/* Appends the rows of `more`, which has the same schema. */
saep_status reading_append(struct reading *reading, const struct reading *more, saep_error *error);
void reading_free(struct reading *reading); /* NULL is fine */

/* The METRICS of a model on labelled rows. */
saep_status model_metrics(const saep_model *model, const struct dataset *dataset, struct run *run,
                          json_t **metrics, saep_error *error);

/* NULL for data in memory. */
const char *data_path(const saep_data *data);

/* Hands `value` to the caller as text, and releases it. NULL counts as a failed allocation. */
saep_status answer_json(json_t *value, char **text, saep_error *error);

#endif
