#include "train/sgd/scheduler.h"

#include "base/machine.h"
#include "base/maths.h"

#include <math.h>

static const double WARM_SHARE = 0.1, TRIANGLE_PEAK = 0.1, FIRST_RATE = 0.05;

static double half_cosine(double progress) {
    return (1 + maths_cos(PI * progress)) / 2;
}

static double ramp(double progress) {
    return FIRST_RATE + (1 - FIRST_RATE) * progress;
}

static float rate_factor(const struct recipe *recipe, double progress) {
    switch (recipe->schedule) {
    case SCHEDULE_COSINE:
        return (float)half_cosine(progress);
    case SCHEDULE_WARM_COSINE:
        return (float)(progress < WARM_SHARE
                           ? ramp(progress / WARM_SHARE)
                           : half_cosine((progress - WARM_SHARE) / (1 - WARM_SHARE)));
    case SCHEDULE_TRIANGLE:
        return (float)(progress < TRIANGLE_PEAK ? ramp(progress / TRIANGLE_PEAK)
                                                : (1 - progress) / (1 - TRIANGLE_PEAK));
    default:
        return 1;
    }
}

static float fade_factor(const struct recipe *recipe, double progress) {
    return progress < 0.5 ? 1 : (float)(1 - recipe->fade * (1 - half_cosine(2 * progress - 1)));
}

struct scheduler scheduler_start(const struct job *job, double deadline) {
    const struct recipe *recipe = &job->recipe;
    const int last = recipe->stop ? MIN(recipe->stop, recipe->steps) : recipe->steps;
    struct scheduler scheduler = {job,
                                  .end = (double)last / recipe->steps,
                                  .step_work = 3 * job_row_work(&job->network) * recipe->batch,
                                  .began = machine_seconds(),
                                  .momentum_power = 1,
                                  .square_power = 1};
    if (deadline)
        scheduler.allowed =
            MAX(1e-6, deadline - scheduler.began) * scheduler.step_work * last / job_work(job);
    return scheduler;
}

struct rates scheduler_begin_step(struct scheduler *scheduler) {
    const struct recipe *recipe = &scheduler->job->recipe;
    scheduler->momentum_power *= recipe->momentum;
    scheduler->square_power *= recipe->square_decay;
    return (struct rates){
        recipe->rate * rate_factor(recipe, scheduler->progress),
        fade_factor(recipe, scheduler->progress),
        (float)(sqrt(1 - scheduler->square_power) / (1 - scheduler->momentum_power)),
        scheduler->step};
}

bool scheduler_end_step(struct scheduler *scheduler, double now) {
    const struct job *job = scheduler->job;
    scheduler->progress = (double)++scheduler->step / job->recipe.steps;
    const double by_clock =
        scheduler->allowed ? scheduler->end * (now - scheduler->began) / scheduler->allowed : 0;
    if (by_clock > scheduler->progress && scheduler_goes_on(scheduler)) {
        scheduler->hurried = true;
        scheduler->progress = MIN(by_clock, scheduler->end);
    }
    const int due = (int)(scheduler->progress * job->recipe.checks);
    if (due <= scheduler->checks_done || job->held.count == 0)
        return false;
    scheduler->checks_done = due;
    return true;
}
