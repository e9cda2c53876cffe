#include "train/device/turn.h"

#include "base/machine.h"
#include "base/memory.h"
#include "train/graduate.h"

#include <math.h>
#include <pthread.h>

/* Between bursts the host sees to progress, cancellation, deadlines and divergence. */
static const double BURST_SECONDS = 0.05;

static const struct examples *examples_of(const struct resident *resident) {
    return resident->student.job->examples;
}

static size_t first_with_examples(const struct resident *residents, size_t index) {
    size_t first = 0;
    while (examples_of(&residents[first]) != examples_of(&residents[index]))
        first++;
    return first;
}

size_t turn_words_of_last(const struct resident *residents, size_t count) {
    struct plan plan = plan_measure(NULL);
    if (first_with_examples(residents, count - 1) == count - 1)
        examples_place(&plan, examples_of(&residents[count - 1]));
    return plan.used + residents[count - 1].words;
}

saep_status turn_begin(struct turn *turn, struct device *device, size_t words, saep_error *error) {
    enum { CONTROL_WORDS = sizeof(struct control) / sizeof(word) };
    struct plan *plan = &turn->plan;
    *plan = plan_begin(device, words, error);
    turn->controls = plan_host_zeros(plan, turn->count, sizeof(struct control));
    const word controls = plan_zeros(plan, turn->count * CONTROL_WORDS);
    for (size_t i = 0; turn->controls && i < turn->count; i++) {
        struct resident *resident = &turn->residents[i];
        const size_t first = first_with_examples(turn->residents, i);
        resident->examples = first == i ? examples_place(plan, examples_of(resident))
                                        : turn->residents[first].examples;
        resident->control = controls + (word)i * CONTROL_WORDS;
        resident_plan_training(plan, resident);
    }
    for (int program = 0; program < PROGRAM_COUNT; program++)
        plan_record(plan, program);
    return plan->status;
}

void turn_free(struct turn *turn) {
    plan_free(&turn->plan);
    free(turn->controls);
}

static void send_controls(struct turn *turn) {
    plan_write(&turn->plan, turn->residents->control, turn->controls,
               turn->count * sizeof(struct control));
}

/* Also waits for the device. */
static void fetch_controls(struct turn *turn) {
    plan_read(&turn->plan, turn->residents->control, turn->controls,
              turn->count * sizeof(struct control));
}

/* How many more of something fit in a burst, after `count` of them took so long. */
static word next_burst(word count, double seconds) {
    return (word)CLAMP(count * BURST_SECONDS / MAX(seconds, 1e-9), 1, MIN(4 * count, MOST_BURST));
}

static saep_status check_run(struct turn *turn, struct run *run) {
    if (turn->plan.status == SAEP_OK)
        turn->plan.status = run_check(run, turn->plan.error);
    return turn->plan.status;
}

/* Runs the sweep until each job has had the rows that its control, as sent, asks for. */
static saep_status sweep(struct turn *turn, struct run *run) {
    word blocks = 0;
    for (size_t i = 0; i < turn->count; i++)
        blocks = MAX(blocks, divide_up(turn->controls[i].rows, turn->residents[i].block));
    for (word burst = 1; blocks > 0;) {
        const double began = machine_seconds();
        burst = MIN(burst, blocks);
        plan_replay(&turn->plan, PROGRAM_SWEEP, burst);
        fetch_controls(turn);
        TRY(check_run(turn, run));
        blocks -= burst;
        burst = next_burst(burst, machine_seconds() - began);
    }
    return SAEP_OK;
}

/* A job's burst ends early at a check. Its deadline goes by when the steps are expected to end. */
static void order_steps(struct resident *resident, struct control *control, word burst,
                        double step_seconds) {
    struct course *course = &resident->course;
    const double now = machine_seconds();
    control->steps = control->steps_done = control->rows = control->rows_done = 0;
    while (control->steps < burst && !control->rows && course_goes_on(course) &&
           isfinite(control->alarm)) {
        const struct moment moment = course_begin_step(course);
        control->moments[control->steps++] =
            (struct op_moment){moment.rate, moment.fade, moment.correction};
        if (course_end_step(course, now + control->steps * step_seconds))
            control->rows = (word)resident->student.job->held.count;
    }
}

static void fetch_weights(struct plan *plan, const struct resident *resident) {
    for (int i = 0; i < resident->student.network.layer_count; i++) {
        const struct layer *layer = &resident->student.network.layers[i];
        const struct placed_layer *placed = &resident->layers[i];
        if (!resident->student.trainable[i])
            continue;
        plan_read(plan, placed->weights, layer->weights, layer->weight_count * sizeof(float));
        plan_read(plan, placed->biases, layer->biases, layer->bias_count * sizeof(float));
    }
}

static void check(struct plan *plan, struct resident *resident) {
    const struct job *job = resident->student.job;
    plan_read(plan, resident->outputs, resident->stop.latest,
              job->held.count * (size_t)targets_outputs(&job->examples->targets) * sizeof(float));
    if (early_stop_check(&resident->stop, resident->course.step))
        fetch_weights(plan, resident);
}

static void end_training(struct plan *plan, const struct resident *resident) {
    const int best_step = resident->stop.best_step;
    resident->result->best_step = best_step ? best_step : resident->course.step;
    resident->result->hurried = resident->course.hurried;
    if (!best_step)
        fetch_weights(plan, resident);
}

saep_status turn_train(struct turn *turn, struct run *run, double deadline) {
    for (size_t i = 0; i < turn->count; i++)
        turn->residents[i].course = course_start(turn->residents[i].student.job, deadline);
    double step_seconds = 0;
    for (word burst = 1;;) {
        TRY(check_run(turn, run));
        word steps = 0;
        double work = 0;
        bool checks = false;
        for (size_t i = 0; i < turn->count; i++) {
            order_steps(&turn->residents[i], &turn->controls[i], burst, step_seconds);
            steps = MAX(steps, turn->controls[i].steps);
            work += turn->controls[i].steps * turn->residents[i].course.step_work;
            checks |= turn->controls[i].rows > 0;
        }
        if (steps == 0)
            break;
        const double began = machine_seconds();
        send_controls(turn);
        plan_replay(&turn->plan, PROGRAM_STEP, steps);
        fetch_controls(turn);
        step_seconds = (machine_seconds() - began) / steps;
        burst = next_burst(burst, burst * step_seconds);
        run_advance(run, (uint64_t)work);
        if (checks)
            TRY(sweep(turn, run));
        for (size_t i = 0; i < turn->count; i++)
            if (turn->controls[i].rows)
                check(&turn->plan, &turn->residents[i]);
    }
    for (size_t i = 0; i < turn->count; i++)
        end_training(&turn->plan, &turn->residents[i]);
    return turn->plan.status;
}

struct folding {
    struct turn *turn;
    pthread_mutex_t lock;
};

static void fold(void *context, size_t index) {
    struct folding *folding = context;
    struct plan *plan = &folding->turn->plan;
    const struct resident *resident = &folding->turn->residents[index];
    saep_error error;
    student_repack(&resident->student);
    const saep_status status =
        graduate_network(&resident->student, &resident->stop, resident->result, &error);
    pthread_mutex_lock(&folding->lock);
    if (status != SAEP_OK)
        plan->status = FAIL(plan->error, status, "%s", error.message);
    pthread_mutex_unlock(&folding->lock);
}

saep_status turn_graduate(struct turn *turn, struct run *run) {
    struct plan *plan = &turn->plan;
    struct folding folding = {turn, PTHREAD_MUTEX_INITIALIZER};
    run_each(run, turn->count, fold, &folding);
    pthread_mutex_destroy(&folding.lock);
    TRY(plan->status);
    for (size_t i = 0; i < turn->count; i++) {
        struct resident *resident = &turn->residents[i];
        const bool wanted = resident->result->output_count && !resident->stop.best_step;
        const size_t rows = wanted ? resident->student.job->held.count : 0;
        turn->controls[i] = (struct control){.rows = (word)rows};
        if (rows)
            resident_plan_outputs(plan, resident, &resident->result->network);
    }
    plan_record(plan, PROGRAM_SWEEP);
    send_controls(turn);
    TRY(sweep(turn, run));
    for (size_t i = 0; i < turn->count; i++) {
        const struct job *job = turn->residents[i].student.job;
        struct job_result *result = turn->residents[i].result;
        if (turn->controls[i].rows)
            plan_read(plan, turn->residents[i].outputs, result->outputs,
                      result->output_count * sizeof(float));
        graduate_outputs(result);
        run_advance(run, (uint64_t)(job_row_work(&job->network) * (double)job->held.count));
    }
    return plan->status;
}
