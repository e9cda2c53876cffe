#include "train/course.h"

#include "base/machine.h"

#include <math.h>

struct course course_start(const struct job *job, double deadline) {
    const struct recipe *recipe = &job->recipe;
    const int last = recipe->stop ? MIN(recipe->stop, recipe->steps) : recipe->steps;
    struct course course = {job,
                            .end = (double)last / recipe->steps,
                            .step_work = 3 * job_row_work(&job->network) * recipe->batch,
                            .began = machine_seconds(),
                            .momentum_power = 1,
                            .square_power = 1};
    if (deadline)
        course.allowed =
            MAX(1e-6, deadline - course.began) * course.step_work * last / job_work(job);
    return course;
}

struct moment course_begin_step(struct course *course) {
    const struct recipe *recipe = &course->job->recipe;
    course->momentum_power *= recipe->momentum;
    course->square_power *= recipe->square_decay;
    return (struct moment){recipe->rate * recipe_rate_factor(recipe, course->progress),
                           recipe_fade_factor(recipe, course->progress),
                           (float)(sqrt(1 - course->square_power) / (1 - course->momentum_power))};
}

bool course_end_step(struct course *course, double now) {
    const struct job *job = course->job;
    course->progress = (double)++course->step / job->recipe.steps;
    const double by_clock =
        course->allowed ? course->end * (now - course->began) / course->allowed : 0;
    if (by_clock > course->progress && course_goes_on(course)) {
        course->hurried = true;
        course->progress = MIN(by_clock, course->end);
    }
    const int due = (int)(course->progress * job->recipe.checks);
    if (due <= course->checks_done || job->held.count == 0)
        return false;
    course->checks_done = due;
    return true;
}
