#include "train/sgd/scheduler.h"

#include "base/machine.h"

#include <math.h>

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
        recipe->rate * recipe_rate_factor(recipe, scheduler->progress),
        recipe_fade_factor(recipe, scheduler->progress),
        (float)(sqrt(1 - scheduler->square_power) / (1 - scheduler->momentum_power))};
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
