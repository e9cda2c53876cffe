/* Reading a saep_data. */
#ifndef SAEP_RUN_HANDLES_H
#define SAEP_RUN_HANDLES_H

#include "data/dataset.h"
#include "options/settings.h"
#include "run/model_handle.h"

#include <jansson.h>

/* Rows that were read from a saep_data, which must outlive them. */
struct reading;

/* Infers a schema, and says what it read. A test part is pooled with the training part, or else
 * left out; `*test`, if wanted, then gets it in the same schema. Free both after a failure too. */
saep_status data_read_new(const saep_data *data, const struct read_settings *settings, bool pool,
                          struct run *run, struct reading **reading, struct reading **test,
                          saep_error *error);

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

/* Hands `value` to the caller as text, and releases it. NULL counts as a failed allocation. */
// NOLINTNEXTLINE(readability-redundant-declaration): report/json.h is above the pruning code
saep_status answer_json(json_t *value, char **text, saep_error *error);

#endif
