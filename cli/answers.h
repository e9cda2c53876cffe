/* A model's predictions as rows of cells. */
#ifndef SAEP_CLI_ANSWERS_H
#define SAEP_CLI_ANSWERS_H

#include "rows.h"

/* Set the first three fields, and the writer's. */
struct answers {
    const saep_layout *layout;
    bool proba;
    size_t reasons;
    size_t rows, empty;
    struct row_writer writer;
};

/* A saep_batch_receiver, whose user is the answers. */
int answers_receive(const saep_batch *batch, void *user);

/* Takes the status of the call that gave the batches, and after success commits the file. */
saep_status answers_finish(struct answers *answers, saep_status status, saep_error *error);

#endif
