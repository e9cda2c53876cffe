/* From predictions to the batches that a caller receives. */
#ifndef SAEP_RUN_DELIVERY_H
#define SAEP_RUN_DELIVERY_H

#include "model/model.h"

struct delivery {
    const struct schema *schema;
    struct decision_rule rule;
    saep_batch_receiver receiver;
    void *user;
    size_t rows; /* passed on so far */
};

/* `outputs` are less the target's origin, and are changed. `thresholds`, for each row, may be NULL.
 * The batch has its rows, and anything that is not worked out from the outputs. */
saep_status deliver(struct delivery *delivery, saep_batch batch, float *outputs,
                    const float *thresholds, saep_error *error);

#endif
