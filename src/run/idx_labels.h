/* An IDX file of labels with no pictures beside it, as the answers to files of predictions. */
#ifndef SAEP_RUN_IDX_LABELS_H
#define SAEP_RUN_IDX_LABELS_H

#include "data/table/table.h"

/* Appends the labels to `column`, which stays empty if `path` is anything else. */
saep_status idx_labels_read(const char *path, struct column *column, saep_error *error);

#endif
