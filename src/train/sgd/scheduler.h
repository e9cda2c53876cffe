/* The learning rate's schedule, which a deadline compresses, and when to check the held rows. */
#ifndef SAEP_TRAIN_SGD_SCHEDULER_H
#define SAEP_TRAIN_SGD_SCHEDULER_H

#include "train/job.h"
#include "train/sgd/tensor.h"

struct scheduler {
    const struct job *job;
    int step, checks_done;
    double progress, end; /* shares of the whole schedule */
    double step_work;
    double began, allowed; /* seconds; 0 are allowed where there is no deadline */
    double momentum_power, square_power;
    bool hurried;
};

struct scheduler scheduler_start(const struct job *job, double deadline);

static inline bool scheduler_goes_on(const struct scheduler *scheduler) {
    return scheduler->progress < scheduler->end;
}

/* Call these in turn for each step. The second is given the time at which the step ends, skips
 * ahead if that is late, and says whether the held rows are due to be checked. */
struct rates scheduler_begin_step(struct scheduler *scheduler);
bool scheduler_end_step(struct scheduler *scheduler, double now);

#endif
