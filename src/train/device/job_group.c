#include "train/device/job_group.h"

#include "base/machine.h"
#include "base/memory.h"
#include "train/sgd/finish.h"

#include <math.h>
#include <pthread.h>

/* Between bursts the host sees to progress, cancellation, deadlines and divergence. */
static const double BURST_SECONDS = 0.05;

static const struct examples *examples_of(const struct device_job *device_job) {
    return device_job->learner.job->examples;
}

static size_t first_with_examples(const struct device_job *device_jobs, size_t index) {
    size_t first = 0;
    while (examples_of(&device_jobs[first]) != examples_of(&device_jobs[index]))
        first++;
    return first;
}

size_t group_words_of_last(const struct device_job *device_jobs, size_t count) {
    struct plan plan = plan_measure(NULL);
    if (first_with_examples(device_jobs, count - 1) == count - 1)
        examples_place(&plan, examples_of(&device_jobs[count - 1]));
    return plan.used + device_jobs[count - 1].words;
}

saep_status group_begin(struct job_group *group, struct device *device, size_t words,
                        saep_error *error) {
    enum { CONTROL_WORDS = sizeof(struct control) / sizeof(word) };
    struct plan *plan = &group->plan;
    *plan = plan_begin(device, words, error);
    group->controls = plan_host_zeros(plan, group->count, sizeof(struct control));
    const word controls = plan_zeros(plan, group->count * CONTROL_WORDS);
    for (size_t i = 0; group->controls && i < group->count; i++) {
        struct device_job *device_job = &group->device_jobs[i];
        const size_t first = first_with_examples(group->device_jobs, i);
        device_job->examples = first == i ? examples_place(plan, examples_of(device_job))
                                          : group->device_jobs[first].examples;
        device_job->control = controls + (word)i * CONTROL_WORDS;
        device_job_plan_training(plan, device_job);
    }
    for (int program = 0; program < PROGRAM_COUNT; program++)
        plan_record(plan, program);
    return plan->status;
}

void group_free(struct job_group *group) {
    plan_free(&group->plan);
    free(group->controls);
}

static void send_controls(struct job_group *group) {
    plan_write(&group->plan, group->device_jobs->control, group->controls,
               group->count * sizeof(struct control));
}

/* Also waits for the device. */
static void fetch_controls(struct job_group *group) {
    plan_read(&group->plan, group->device_jobs->control, group->controls,
              group->count * sizeof(struct control));
}

/* How many more of something fit in a burst, after `count` of them took so long. */
static word next_burst(word count, double seconds) {
    return (word)CLAMP(count * BURST_SECONDS / MAX(seconds, 1e-9), 1, MIN(4 * count, MOST_BURST));
}

static saep_status check_run(struct job_group *group, struct run *run) {
    if (group->plan.status == SAEP_OK)
        group->plan.status = run_check(run, group->plan.error);
    return group->plan.status;
}

/* Runs the sweep until each job has had the rows that its control, as sent, asks for. */
static saep_status sweep(struct job_group *group, struct run *run) {
    word blocks = 0;
    for (size_t i = 0; i < group->count; i++)
        blocks = MAX(blocks, divide_up(group->controls[i].rows, group->device_jobs[i].block));
    for (word burst = 1; blocks > 0;) {
        const double began = machine_seconds();
        burst = MIN(burst, blocks);
        plan_replay(&group->plan, PROGRAM_SWEEP, burst);
        fetch_controls(group);
        TRY(check_run(group, run));
        blocks -= burst;
        burst = next_burst(burst, machine_seconds() - began);
    }
    return SAEP_OK;
}

/* A job's burst ends early at a check. Its deadline goes by when the steps are expected to end. */
static void order_steps(struct device_job *device_job, struct control *control, word burst,
                        double step_seconds) {
    struct scheduler *scheduler = &device_job->scheduler;
    const double now = machine_seconds();
    control->steps = control->steps_done = control->rows = control->rows_done = 0;
    while (control->steps < burst && !control->rows && scheduler_goes_on(scheduler) &&
           isfinite(control->alarm)) {
        const struct moment moment = scheduler_begin_step(scheduler);
        control->moments[control->steps++] =
            (struct op_moment){moment.rate, moment.fade, moment.correction};
        if (scheduler_end_step(scheduler, now + control->steps * step_seconds))
            control->rows = (word)device_job->learner.job->held.count;
    }
}

static void fetch_weights(struct plan *plan, const struct device_job *device_job) {
    for (int i = 0; i < device_job->learner.network.layer_count; i++) {
        const struct layer *layer = &device_job->learner.network.layers[i];
        const struct placed_layer *placed = &device_job->layers[i];
        if (!device_job->learner.trainable[i])
            continue;
        plan_read(plan, placed->weights, layer->weights, layer->weight_count * sizeof(float));
        plan_read(plan, placed->biases, layer->biases, layer->bias_count * sizeof(float));
    }
}

static void check(struct plan *plan, struct device_job *device_job) {
    const struct job *job = device_job->learner.job;
    plan_read(plan, device_job->outputs, device_job->stop.latest,
              job->held.count * (size_t)targets_outputs(&job->examples->targets) * sizeof(float));
    if (early_stop_check(&device_job->stop, device_job->scheduler.step))
        fetch_weights(plan, device_job);
}

static void end_training(struct plan *plan, const struct device_job *device_job) {
    const int best_step = device_job->stop.best_step;
    device_job->result->best_step = best_step ? best_step : device_job->scheduler.step;
    device_job->result->hurried = device_job->scheduler.hurried;
    if (!best_step)
        fetch_weights(plan, device_job);
}

saep_status group_train(struct job_group *group, struct run *run, double deadline) {
    for (size_t i = 0; i < group->count; i++)
        group->device_jobs[i].scheduler =
            scheduler_start(group->device_jobs[i].learner.job, deadline);
    double step_seconds = 0;
    for (word burst = 1;;) {
        TRY(check_run(group, run));
        word steps = 0;
        double work = 0;
        bool checks = false;
        for (size_t i = 0; i < group->count; i++) {
            order_steps(&group->device_jobs[i], &group->controls[i], burst, step_seconds);
            steps = MAX(steps, group->controls[i].steps);
            work += group->controls[i].steps * group->device_jobs[i].scheduler.step_work;
            checks |= group->controls[i].rows > 0;
        }
        if (steps == 0)
            break;
        const double began = machine_seconds();
        send_controls(group);
        plan_replay(&group->plan, PROGRAM_STEP, steps);
        fetch_controls(group);
        step_seconds = (machine_seconds() - began) / steps;
        burst = next_burst(burst, burst * step_seconds);
        run_advance(run, (uint64_t)work);
        if (checks)
            TRY(sweep(group, run));
        for (size_t i = 0; i < group->count; i++)
            if (group->controls[i].rows)
                check(&group->plan, &group->device_jobs[i]);
    }
    for (size_t i = 0; i < group->count; i++)
        end_training(&group->plan, &group->device_jobs[i]);
    return group->plan.status;
}

struct folding {
    struct job_group *group;
    pthread_mutex_t lock;
};

static void fold(void *context, size_t index) {
    struct folding *folding = context;
    struct plan *plan = &folding->group->plan;
    const struct device_job *device_job = &folding->group->device_jobs[index];
    saep_error error;
    learner_repack(&device_job->learner);
    const saep_status status =
        finish_network(&device_job->learner, &device_job->stop, device_job->result, &error);
    pthread_mutex_lock(&folding->lock);
    if (status != SAEP_OK)
        plan->status = FAIL(plan->error, status, "%s", error.message);
    pthread_mutex_unlock(&folding->lock);
}

saep_status group_finish(struct job_group *group, struct run *run) {
    struct plan *plan = &group->plan;
    struct folding folding = {group, PTHREAD_MUTEX_INITIALIZER};
    run_each(run, group->count, fold, &folding);
    pthread_mutex_destroy(&folding.lock);
    TRY(plan->status);
    for (size_t i = 0; i < group->count; i++) {
        struct device_job *device_job = &group->device_jobs[i];
        const bool wanted = device_job->result->output_count && !device_job->stop.best_step;
        const size_t rows = wanted ? device_job->learner.job->held.count : 0;
        group->controls[i] = (struct control){.rows = (word)rows};
        if (rows)
            device_job_plan_outputs(plan, device_job, &device_job->result->network);
    }
    plan_record(plan, PROGRAM_SWEEP);
    send_controls(group);
    TRY(sweep(group, run));
    for (size_t i = 0; i < group->count; i++) {
        const struct job *job = group->device_jobs[i].learner.job;
        struct job_result *result = group->device_jobs[i].result;
        if (group->controls[i].rows)
            plan_read(plan, group->device_jobs[i].outputs, result->outputs,
                      result->output_count * sizeof(float));
        finish_outputs(result);
        run_advance(run, (uint64_t)(job_row_work(&job->network) * (double)job->held.count));
    }
    return plan->status;
}
