/* Another model's predictions for the training rows, to learn from. */
#ifndef SAEP_IO_TABLES_TEACHER_FILE_H
#define SAEP_IO_TABLES_TEACHER_FILE_H

#include "io/load.h"

/* Sets the soft targets of `dataset`, which was inferred from `training`. The rows go by a key
 * column that both tables have, or else by their order. */
saep_status teacher_file_read(const struct table *predictions, const struct raw *training,
                              const struct schema *schema, struct dataset *dataset,
                              saep_error *error);

#endif
