#include "train/trees/booster.h"

#include "base/machine.h"
#include "base/memory.h"
#include "base/random.h"
#include "net/precision.h"
#include "task/task.h"
#include "train/early_stop.h"
#include "train/outputs.h"
#include "train/trees/grower.h"

#include <math.h>
#include <string.h>

enum { CHUNK_ROWS = 256, START_STEPS = 12 };

/* In sums of the rate: between checks, and without a gain before it ends. The second grows by a
 * share of the trees so far. */
static const double CHECK_EVERY = 0.25, PATIENCE = 1, PATIENCE_SHARE = 0.15;
static const double LEAST_GAIN = 5e-4; /* of the held loss */

/* A Newton step on a logit can be far too long where a class is rare. */
static const double LONGEST_LOGIT_STEP = 4;

struct booster {
    const struct job *job;
    struct kernels kernels;
    struct binning binning;
    struct grower grower;
    struct early_stop stop;
    size_t outputs, units, rows;
    float *sums;                   /* [rows][outputs] so far, of the training rows and the held */
    float *gradients, *curvatures; /* [training rows][outputs] */
    float *planar;                 /* [planes + 1][training rows], on their way to the grower */
    float biases[MOST_FOREST_UNITS];
    float ridge; /* of one unit's step, where the planes are mixtures */
    uint32_t *words;
    float *leaves;
    size_t leaf_count, word_count, word_capacity, leaf_capacity;
    int trees;
};

static void booster_free(struct booster *booster) {
    binning_free(&booster->binning);
    grower_free(&booster->grower);
    early_stop_free(&booster->stop);
    free(booster->sums);
    free(booster->gradients);
    free(booster->curvatures);
    free(booster->planar);
    free(booster->words);
    free(booster->leaves);
}

/* The trees' units are the last outputs. */
static size_t first_output(const struct booster *booster) {
    return booster->outputs - booster->units;
}

static void differentiate(const struct booster *booster) {
    const struct job *job = booster->job;
    for (size_t first = 0; first < job->train.count; first += CHUNK_ROWS) {
        const struct rows rows = {job->train.items + first,
                                  MIN(CHUNK_ROWS, job->train.count - first)};
        const size_t at = first * booster->outputs;
        task_type(job->examples->targets.task)
            ->derivatives(&(struct scoring){&booster->kernels, &job->examples->targets, rows,
                                            booster->sums + at, job->recipe.soft_share},
                          booster->gradients + at, booster->curvatures + at);
    }
}

static float limited(const struct booster *booster, double step) {
    return (float)(task_type(booster->job->examples->targets.task)->link != LINK_CLAMP
                       ? CLAMP(step, -LONGEST_LOGIT_STEP, LONGEST_LOGIT_STEP)
                       : step);
}

/* steps[units] for these rows together; NULL items are the first `count`. */
static void newton_step(const struct booster *booster, struct rows rows, float *steps) {
    const size_t units = booster->units;
    double gradients[MOST_FOREST_UNITS], curvatures[MOST_FOREST_UNITS];
    for (size_t unit = 0; unit < units; unit++) {
        gradients[unit] = 0;
        curvatures[unit] = booster->ridge;
    }
    for (size_t i = 0; i < rows.count; i++) {
        const size_t at =
            (rows.items ? rows.items[i] : i) * booster->outputs + first_output(booster);
        for (size_t unit = 0; unit < units; unit++) {
            gradients[unit] += booster->gradients[at + unit];
            curvatures[unit] += booster->curvatures[at + unit];
        }
    }
    for (size_t unit = 0; unit < units; unit++)
        steps[unit] = limited(booster, -gradients[unit] / MAX(curvatures[unit], 1e-12));
}

static void move_rows(const struct booster *booster, struct rows rows,
                      const float *restrict steps) {
    const size_t outputs = booster->outputs, units = booster->units;
    float *sums = booster->sums + first_output(booster);
    for (size_t unit = 0; units <= MOST_PLANES && unit < units; unit++)
        for (size_t i = 0; i < rows.count; i++)
            sums[(rows.items ? rows.items[i] : i) * outputs + unit] += steps[unit];
    for (size_t i = 0; units > MOST_PLANES && i < rows.count; i++) {
        float *own = sums + (rows.items ? rows.items[i] : i) * outputs;
        booster->kernels.elementwise->add(own, 1, steps, own, units);
    }
}

/* From the outputs of any frozen layers, and the best constant beside them. */
static saep_status start_sums(struct booster *booster, struct run *run, saep_error *error) {
    const struct job *job = booster->job;
    struct network base = job->network;
    base.layer_count -= 2;
    if (base.layer_count) {
        SCOPED(network_free) struct network copy;
        int head;
        TRY(network_create(base.input, base.slots, &copy, error));
        TRY(network_merge(&copy, &base, base.layer_count - 1, &head, error));
        TRY(network_outputs(run, &copy, job->examples, job->train, booster->sums, error));
        return network_outputs(run, &copy, job->examples, job->held,
                               booster->sums + job_outputs(job, job->train), error);
    }
    for (int step = 0; step < START_STEPS; step++) {
        float steps[MOST_FOREST_UNITS] = {0};
        differentiate(booster);
        newton_step(booster, (struct rows){NULL, job->train.count}, steps);
        for (size_t unit = 0; unit < booster->units; unit++) {
            const float bias = half_round(booster->biases[unit] + steps[unit] / 2);
            steps[unit] = bias - booster->biases[unit];
            booster->biases[unit] = bias;
        }
        move_rows(booster, (struct rows){NULL, booster->rows}, steps);
    }
    return SAEP_OK;
}

/* With many classes, a tree is split by a few random mixtures of their gradients, as in SketchBoost
 * (Iosipoi and Vakhrushev 2022). Its leaves still get each class's own step. */
static void fill_mixtures(struct booster *booster, uint64_t key) {
    typedef float mixtures __attribute__((vector_size(MOST_PLANES * sizeof(float))));
    const size_t rows = booster->job->train.count, units = booster->units;
    float *curvatures = booster->planar + MOST_PLANES * rows;
    mixtures signs[MOST_FOREST_UNITS];
    for (size_t plane = 0; plane < MOST_PLANES; plane++)
        for (uint64_t unit = 0, bits = hash_mix(key, plane); unit < units; unit++)
            signs[unit][plane] = bits >> unit & 1 ? 1 : -1;
    for (size_t row = 0; row < rows; row++) {
        mixtures gradient = {0};
        float curvature = 0;
        for (size_t unit = 0; unit < units; unit++) {
            gradient += signs[unit] * booster->gradients[row * units + unit];
            curvature += booster->curvatures[row * units + unit];
        }
        for (size_t plane = 0; plane < MOST_PLANES; plane++)
            booster->planar[plane * rows + row] = gradient[plane];
        curvatures[row] = curvature;
    }
    for (size_t plane = 0; plane < MOST_PLANES; plane++)
        grower_fill(&booster->grower, plane, booster->planar + plane * rows, curvatures);
}

static void fill_plane(struct booster *booster, size_t plane) {
    const size_t rows = booster->job->train.count, outputs = booster->outputs;
    const float *gradients = booster->gradients + first_output(booster) + plane;
    const float *curvatures = booster->curvatures + first_output(booster) + plane;
    float *planar = booster->planar;
    for (size_t row = 0; outputs > 1 && row < rows; row++) {
        planar[row] = gradients[row * outputs];
        planar[rows + row] = curvatures[row * outputs];
    }
    grower_fill(&booster->grower, plane, outputs > 1 ? planar : gradients,
                outputs > 1 ? planar + rows : curvatures);
}

/* Writes the node's splits and leaves, moves its rows, and gives its number of splits. */
static uint32_t record(struct booster *booster, const struct tree_node *node) {
    if (!node->left) {
        float *leaf = booster->leaves + booster->leaf_count++ * booster->units;
        if (booster->grower.planes < booster->units)
            newton_step(booster, node->rows[LEARNED], leaf);
        for (size_t unit = 0; unit < booster->units; unit++) {
            if (booster->grower.planes == booster->units)
                leaf[unit] = limited(booster, grower_step(&booster->grower, node, unit));
            leaf[unit] *= booster->job->recipe.rate;
        }
        move_rows(booster, node->rows[LEARNED], leaf);
        move_rows(booster, node->rows[OTHERS], leaf);
        return 0;
    }
    const size_t place = booster->word_count++;
    struct tree_split split =
        binning_split(&booster->binning.columns[node->choice.column], node->choice.code);
    split.left_splits = record(booster, &booster->grower.nodes[node->left]);
    booster->words[place] = split_to_word(split);
    return 1 + split.left_splits + record(booster, &booster->grower.nodes[node->left + 1]);
}

static saep_status add_tree(struct booster *booster, int leaves, saep_error *error) {
    const size_t most = booster->leaf_count + (size_t)leaves;
    if (!memory_reserve(&booster->words, &booster->word_capacity, most, sizeof(uint32_t)) ||
        !memory_reserve(&booster->leaves, &booster->leaf_capacity, most,
                        booster->units * sizeof(float)))
        return FAIL_MEMORY(error);
    const uint64_t key = hash_mix(booster->job->seed, (uint64_t)booster->trees++);
    struct grower *grower = &booster->grower;
    differentiate(booster);
    if (grower->planes < booster->units)
        fill_mixtures(booster, ~key);
    for (size_t plane = 0; grower->planes == booster->units && plane < grower->planes; plane++)
        fill_plane(booster, plane);
    grower_grow(grower, leaves, key);
    booster->ridge = grower->plane->ridge * grower->plane->units.curvature / (float)booster->units;
    const size_t place = booster->word_count++;
    booster->words[place] = record(booster, grower->nodes);
    return SAEP_OK;
}

static saep_status boost(struct booster *booster, struct run *run, double deadline, bool *hurried,
                         saep_error *error) {
    const struct job *job = booster->job;
    const struct recipe *recipe = &job->recipe;
    const size_t all = recipe->trees.all_leaves ? (size_t)recipe->trees.all_leaves : SIZE_MAX;
    const int every = (int)CLAMP(CHECK_EVERY / recipe->rate, 1, 64);
    const uint64_t work = (uint64_t)(job_work(job) / recipe->steps);
    double mark = INFINITY;
    int gained = 0;
    for (bool last = false; !last;) {
        TRY(run_check(run, error));
        TRY(add_tree(booster, (int)MIN((size_t)recipe->trees.leaves, all - booster->leaf_count),
                     error));
        run_advance(run, work);
        last = booster->trees == recipe->steps || booster->leaf_count + 2 > all;
        *hurried = !last && deadline && machine_seconds() > deadline;
        last |= *hurried;
        if (!recipe->checks || !job->held.count || (!last && booster->trees % every))
            continue;
        memcpy(booster->stop.latest, booster->sums + job_outputs(job, job->train),
               job_outputs(job, job->held) * sizeof(float));
        early_stop_check(&booster->stop, booster->trees);
        if (booster->stop.lowest + LEAST_GAIN * fabs(booster->stop.lowest) < mark) {
            mark = booster->stop.lowest;
            gained = booster->trees;
        }
        last |= booster->trees - gained > PATIENCE / recipe->rate + PATIENCE_SHARE * booster->trees;
    }
    run_advance(run, work * (uint64_t)(recipe->steps - booster->trees));
    return SAEP_OK;
}

/* The job's network, with the first `trees` in its forest and a head that adds up. */
static saep_status write_network(const struct booster *booster, int trees, struct network *network,
                                 saep_error *error) {
    const struct network *planned = &booster->job->network;
    const int last = planned->layer_count - 1;
    TRY(network_create(planned->input, planned->slots, network, error));
    for (int i = 0; i <= last; i++) {
        struct layer_plan plan = layer_plan_of(&planned->layers[i]);
        if (i == last - 1)
            for (plan.trees = plan.leaves = 0; plan.trees < trees; plan.trees++)
                plan.leaves += (int)booster->words[plan.leaves] + 1;
        TRY(network_append(network, plan, error));
        struct layer *layer = &network->layers[i];
        layer->round = planned->layers[i].round;
        layer->origin =
            i < last - 1 ? planned->layers[i].origin : hash_mix(booster->job->key, (uint64_t)i) | 1;
        TRY(i < last - 1 ? layer_copy_parameters(layer, &planned->layers[i], error)
                         : layer_allocate(layer, error));
    }
    const struct layer *forest = &network->layers[last - 1], *head = forest + 1;
    memcpy(forest->words, booster->words, layer_leaves(forest) * sizeof(uint32_t));
    memcpy(forest->weights, booster->leaves, forest->weight_count * sizeof(float));
    for (size_t unit = 0; unit < booster->units; unit++) {
        head->weights[unit * booster->outputs + first_output(booster) + unit] = 1;
        head->biases[first_output(booster) + unit] = booster->biases[unit];
    }
    for (size_t k = 0; head->source_count > 1 && k < booster->outputs; k++)
        head->weights[(booster->units + k) * booster->outputs + k] = 1;
    return SAEP_OK;
}

static saep_status finish(const struct booster *booster, struct job_result *result,
                          saep_error *error) {
    const struct job *job = booster->job;
    const int best = booster->stop.best_step;
    result->best_step = best ? best : result->hurried ? booster->trees : job->recipe.steps;
    result->last_step = booster->trees;
    for (size_t i = 0; i < booster->rows * booster->outputs; i++)
        result->diverged |= !(fabsf(booster->sums[i]) < 1e9F);
    if (result->diverged)
        return SAEP_OK;
    if (!(result->outputs = NEW_FLOATS(result->output_count = job_outputs(job, job->held))))
        return FAIL_MEMORY(error);
    memcpy(result->outputs,
           best ? booster->stop.outputs : booster->sums + job_outputs(job, job->train),
           result->output_count * sizeof(float));
    return write_network(booster, best ? best : booster->trees, &result->network, error);
}

static saep_status train(struct run *run, const struct job *job, double deadline,
                         struct job_result *result, saep_error *error) {
    const struct targets *targets = &job->examples->targets;
    const size_t outputs = (size_t)targets_outputs(targets),
                 rows = job->train.count + job->held.count;
    const size_t units = (size_t)forest_units(targets), planes = MIN(units, MOST_PLANES);
    SCOPED(booster_free)
    struct booster booster = {job,
                              kernels_for(isa_current()),
                              .outputs = outputs,
                              .units = units,
                              .rows = rows,
                              .sums = NEW_FLOATS(rows * outputs),
                              .gradients = NEW_FLOATS(job_outputs(job, job->train)),
                              .curvatures = NEW_FLOATS(job_outputs(job, job->train)),
                              .planar =
                                  NEW_FLOATS(outputs > 1 ? (planes + 1) * job->train.count : 0)};
    if (!booster.sums || !booster.gradients || !booster.curvatures || !booster.planar)
        return FAIL_MEMORY(error);
    TRY(binning_create(run, job, &booster.binning, error));
    TRY(grower_create(run, job, &booster.binning, planes, &booster.grower, error));
    TRY(early_stop_create(job, &booster.stop, error));
    TRY(start_sums(&booster, run, error));
    TRY(boost(&booster, run, deadline, &result->hurried, error));
    return finish(&booster, result, error);
}

saep_status trees_train(struct run *run, const struct job *job, double deadline,
                        struct job_result **result, saep_error *error) {
    const double began = machine_seconds();
    struct job_result *made = job_result_create(job);
    const saep_status status = made ? train(run, job, deadline, made, error) : FAIL_MEMORY(error);
    if (status != SAEP_OK) {
        job_result_release(made);
        return status;
    }
    made->seconds = machine_seconds() - began;
    *result = made;
    return SAEP_OK;
}
