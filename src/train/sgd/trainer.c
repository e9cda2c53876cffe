#include "train/sgd/trainer.h"

#include "base/machine.h"
#include "base/memory.h"
#include "task/task.h"
#include "train/sgd/early_stop.h"
#include "train/sgd/finish.h"
#include "train/sgd/gather.h"
#include "train/sgd/scheduler.h"

#include <math.h>
#include <string.h>

enum { STEPS_BETWEEN_ALARMS = 16 };

struct trainer {
    struct run *run;
    const struct job *job;
    struct learner learner;
    /* Places in the job's training rows: an epoch's order, and the batch with its rows. */
    struct rows order;
    size_t next;
    struct random shuffler;
    uint32_t *places, *rows;

    struct scheduler scheduler;
    struct moment moment;
    struct early_stop stop;
    _Atomic uint64_t shard_nanoseconds;
};

static void draw_batch(struct trainer *trainer) {
    for (int i = 0; i < trainer->job->recipe.batch; i++) {
        if (trainer->next == 0)
            random_shuffle(&trainer->shuffler, trainer->order.items, trainer->order.count);
        trainer->places[i] = trainer->order.items[trainer->next];
        trainer->rows[i] = trainer->job->train.items[trainer->places[i]];
        trainer->next = trainer->next + 1 < trainer->order.count ? trainer->next + 1 : 0;
    }
}

/* The head's output becomes the ensemble's: offsets + share * output. */
static void join_ensemble(const struct job *job, const uint32_t *places, const struct pass *head) {
    const size_t width = shape_size(head->layer->shape);
    for (size_t i = 0; i < head->rows; i++)
        head->kernels->elementwise->add(job->offsets + places[i] * width, job->share,
                                        head->output + i * width, head->output + i * width, width);
}

static void learn_slice(const struct trainer *trainer, const struct shard *shard, size_t first,
                        size_t count, bool fresh) {
    const struct job *job = trainer->job;
    const struct recipe *recipe = &job->recipe;
    const struct kernels *kernels = &trainer->learner.kernels;
    const struct rows rows = {trainer->rows + first, count};
    const uint64_t key = hash_mix(hash_mix(~job->seed, (uint64_t)trainer->scheduler.step), first);
    if (job->examples->pixels && (recipe->shift || recipe->flip))
        gather_augmented(kernels, job, rows, ~key, shard->input);
    else
        gather_rows(kernels, job->examples, rows, shard->input);
    const float fade = trainer->moment.fade;
    shard_forward(shard, count,
                  (struct dropouts){recipe->embedding.dropout * fade, recipe->dropout * fade, key});
    const struct pass *head = shard_head(shard);
    if (job->offsets)
        join_ensemble(job, trainer->places + first, head);
    task_type(job->examples->targets.task)
        ->gradient(&(struct scoring){kernels, &job->examples->targets, rows, head->output},
                   recipe->smoothing, (job->offsets ? job->share : 1) / (float)recipe->batch,
                   head->output_gradient);
    shard_backward(shard, fresh);
}

static void learn_shard(void *context, size_t shard) {
    struct trainer *trainer = context;
    const struct recipe *recipe = &trainer->job->recipe;
    const size_t batch = (size_t)recipe->batch, shards = (size_t)recipe->shards;
    const size_t start = batch * shard / shards, end = batch * (shard + 1) / shards;
    const double began = machine_seconds();
    for (size_t first = start; first < end; first += (size_t)recipe->slice)
        learn_slice(trainer, &trainer->learner.shards[shard], first,
                    MIN((size_t)recipe->slice, end - first), first == start);
    atomic_fetch_add(&trainer->shard_nanoseconds, (uint64_t)((machine_seconds() - began) * 1e9));
}

/* Late layers are the largest, so they go first. */
static void update_layer(void *context, size_t index) {
    const struct trainer *trainer = context;
    learner_update(&trainer->learner, trainer->learner.network.layer_count - 1 - (int)index,
                   trainer->moment);
}

/* Returns the seconds that other threads saved this one. */
static double take_step(struct trainer *trainer) {
    const struct recipe *recipe = &trainer->job->recipe;
    trainer->moment = scheduler_begin_step(&trainer->scheduler);
    draw_batch(trainer);
    struct run *helpers = recipe->shards > 1 ? trainer->run : NULL;
    const double began = machine_seconds();
    run_each(helpers, (size_t)recipe->shards, learn_shard, trainer);
    const double waited = machine_seconds() - began;
    run_each(helpers, (size_t)trainer->learner.network.layer_count, update_layer, trainer);
    return (double)atomic_exchange(&trainer->shard_nanoseconds, 0) * 1e-9 - waited;
}

static void check(struct trainer *trainer) {
    const struct job *job = trainer->job;
    const struct shard *shard = &trainer->learner.shards[0];
    const size_t slice = (size_t)job->recipe.slice;
    const size_t width = (size_t)targets_outputs(&job->examples->targets);
    for (size_t first = 0; first < job->held.count; first += slice) {
        const struct rows rows = {job->held.items + first, MIN(slice, job->held.count - first)};
        gather_rows(&trainer->learner.kernels, job->examples, rows, shard->input);
        shard_forward(shard, rows.count, (struct dropouts){0});
        memcpy(trainer->stop.latest + first * width, shard_head(shard)->output,
               rows.count * width * sizeof(float));
    }
    if (early_stop_check(&trainer->stop, trainer->scheduler.step))
        learner_keep(&trainer->learner);
}

static bool has_blown_up(const struct trainer *trainer) {
    return trainer->scheduler.step % STEPS_BETWEEN_ALARMS == 0 &&
           !isfinite(shard_head(&trainer->learner.shards[0])->output[0]);
}

static saep_status run_schedule(struct trainer *trainer, double deadline, struct job_result *result,
                                saep_error *error) {
    struct scheduler *scheduler = &trainer->scheduler;
    *scheduler = scheduler_start(trainer->job, deadline);
    while (scheduler_goes_on(scheduler) && !has_blown_up(trainer)) {
        TRY(run_check(trainer->run, error));
        result->seconds += take_step(trainer);
        run_advance(trainer->run, (uint64_t)scheduler->step_work);
        if (scheduler_end_step(scheduler, machine_seconds()))
            check(trainer);
    }
    result->hurried = scheduler->hurried;
    result->best_step = trainer->stop.best_step ? trainer->stop.best_step : scheduler->step;
    if (trainer->stop.best_step)
        learner_restore(&trainer->learner);
    return SAEP_OK;
}

saep_status train_job(struct run *run, const struct job *job, double deadline,
                      struct job_result **result, saep_error *error) {
    TRY(job_check(job, error));
    const double began = machine_seconds();
    struct trainer trainer = {run, job, .shuffler = {hash_scramble(job->seed), 0},
                              .places = NEW(uint32_t, 2 * (size_t)job->recipe.batch)};
    struct job_result *made = NEW(struct job_result, 1);
    saep_status status = made && trainer.places ? SAEP_OK : FAIL_MEMORY(error);
    if (made)
        *made = (struct job_result){.references = 1, .key = job->key};
    if (status == SAEP_OK) {
        trainer.rows = trainer.places + job->recipe.batch;
        status = rows_all(job->train.count, &trainer.order, error);
    }
    if (status == SAEP_OK)
        status = learner_create(job, &trainer.learner, error);
    if (status == SAEP_OK)
        status = early_stop_create(job, &trainer.stop, error);
    if (status == SAEP_OK)
        status = run_schedule(&trainer, deadline, made, error);
    if (status == SAEP_OK)
        status = finish_job(run, &trainer.learner, &trainer.stop, made, error);
    early_stop_free(&trainer.stop);
    learner_free(&trainer.learner);
    rows_free(&trainer.order);
    free(trainer.places);
    if (status != SAEP_OK) {
        job_result_release(made);
        return status;
    }
    run_advance(run, (uint64_t)(job_row_work(&job->network) * (double)job->held.count));
    made->seconds += machine_seconds() - began;
    *result = made;
    return SAEP_OK;
}
