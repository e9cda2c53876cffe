/* A job's way through its schedule, whichever back end takes the steps. */
#ifndef SAEP_TRAIN_COURSE_H
#define SAEP_TRAIN_COURSE_H

#include "train/job.h"
#include "train/tensor.h"

struct course {
    const struct job *job;
    int step, checks_done;
    double progress, end; /* shares of the whole schedule */
    double step_work;
    double began, allowed; /* seconds; 0 are allowed where there is no deadline */
    double momentum_power, square_power;
    bool hurried;
};

struct course course_start(const struct job *job, double deadline);

static inline bool course_goes_on(const struct course *course) {
    return course->progress < course->end;
}

/* Call these in turn for each step. The second is given the time at which the step ends, skips
 * ahead if that is late, and says whether the held rows are due to be checked. */
struct moment course_begin_step(struct course *course);
bool course_end_step(struct course *course, double now);

#endif
