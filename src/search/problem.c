#include "search/problem.h"

#include "base/memory.h"
#include "base/random.h"
#include "kernels/isa.h"

#include <math.h>
#include <string.h>

/* Out-of-fold outputs cost five trainings, and pay where one held-out part would be too small. */
enum { FOLDS = 5, FOLD_TABLES_BELOW = 12000, FOLD_PICTURES_BELOW = 1000 };
enum { ENOUGH_HELD_ROWS = 50000, ENOUGH_HELD_PICTURES = 2000 };
static const double HELD_SHARE = 0.2, HELD_PICTURE_SHARE = 0.125;

static saep_status copy_rows(struct rows rows, struct rows *copy, saep_error *error) {
    *copy = (struct rows){memory_copy(rows.items, rows.count, sizeof *rows.items), rows.count};
    return copy->items ? SAEP_OK : FAIL_MEMORY(error);
}

static saep_status choose_training_rows(const struct problem_data *data, struct rows *train,
                                        saep_error *error) {
    if (data->train.items)
        return copy_rows(data->train, train, error);
    TRY(rows_all(data->dataset->rows, train, error));
    for (size_t i = 0; i < data->validation.count; i++)
        train->items[data->validation.items[i]] = UINT32_MAX;
    train->count = 0;
    for (size_t row = 0; row < data->dataset->rows; row++)
        if (train->items[row] != UINT32_MAX)
            train->items[train->count++] = (uint32_t)row;
    return SAEP_OK;
}

static int fold_count(const struct problem *problem, const struct dataset *dataset, int asked) {
    if (dataset->times)
        return 1;
    if (asked)
        return asked;
    if (problem->train.count >= (dataset->pixels ? FOLD_PICTURES_BELOW : FOLD_TABLES_BELOW))
        return 1;
    return (int)CLAMP(split_most_folds(dataset, problem->train), 2, FOLDS);
}

static saep_status split_problem(struct problem *problem, const struct problem_data *data,
                                 const struct search_settings *settings, saep_error *error) {
    const struct dataset *dataset = data->dataset;
    const bool asked_to_hold = dataset->times || dataset->groups;
    problem->holds_out =
        !data->validation.count && (!settings->select_on_training || asked_to_hold);
    const int count = problem->holds_out ? fold_count(problem, dataset, settings->folds) : 1;
    problem->splits = NEW(struct split, (size_t)count);
    if (!problem->splits)
        return FAIL_MEMORY(error);
    problem->split_count = count;
    if (!problem->holds_out) {
        TRY(copy_rows(problem->train, &problem->splits->train, error));
        return copy_rows(data->validation.count ? data->validation : problem->train,
                         &problem->splits->held, error);
    }
    const uint64_t key = hash_text(settings->seed, "selection");
    if (count > 1)
        return split_folds(dataset, problem->train, count, key, problem->splits, error);
    const double rows = (double)problem->train.count;
    const double share = dataset->pixels ? MIN(HELD_PICTURE_SHARE, ENOUGH_HELD_PICTURES / rows)
                                         : MIN(HELD_SHARE, ENOUGH_HELD_ROWS / rows);
    return split_holdout(dataset, problem->train, share, key, problem->splits, error);
}

/* A mean of 1 over the training rows, so that rates mean the same with and without weights. */
static saep_status scale_weights(struct problem *problem, saep_error *error) {
    struct targets *targets = &problem->examples.targets;
    double sum = 0;
    for (size_t i = 0; i < problem->train.count; i++)
        sum += targets->weights[problem->train.items[i]];
    if (!(sum > 0))
        return FAIL(error, SAEP_BAD_DATA, "every row's weight is zero");
    float *scaled = dataset_allocate(&problem->storage, targets->rows, sizeof(float));
    if (!scaled)
        return FAIL_MEMORY(error);
    for (size_t row = 0; row < targets->rows; row++)
        scaled[row] = (float)(targets->weights[row] * (double)problem->train.count / sum);
    targets->weights = scaled;
    return SAEP_OK;
}

static saep_status standardise_values(struct problem *problem, saep_error *error) {
    struct targets *targets = &problem->examples.targets;
    const struct rows train = problem->train;
    double sum = 0, squares = 0;
    problem->low = problem->high = targets->values[train.items[0]];
    for (size_t i = 0; i < train.count; i++) {
        const float value = targets->values[train.items[i]];
        sum += value;
        problem->low = MIN(problem->low, value);
        problem->high = MAX(problem->high, value);
    }
    problem->centre = sum / (double)train.count;
    for (size_t i = 0; i < train.count; i++) {
        const double gap = targets->values[train.items[i]] - problem->centre;
        squares += gap * gap;
    }
    problem->spread = squares > 0 ? sqrt(squares / (double)train.count) : 1;
    float *standard = dataset_allocate(&problem->storage, targets->rows, sizeof(float));
    if (!standard)
        return FAIL_MEMORY(error);
    for (size_t row = 0; row < targets->rows; row++)
        standard[row] = (float)((targets->values[row] - problem->centre) / problem->spread);
    targets->values = standard;
    return SAEP_OK;
}

/* The four-byte items of the held rows, one split after another. */
static const void *gather_held(struct problem *problem, const void *items, bool *failed) {
    char *gathered = items ? dataset_allocate(&problem->storage, problem->selection.rows, 4) : NULL;
    *failed |= items && !gathered;
    for (size_t split = 0, at = 0; gathered && split < (size_t)problem->split_count; split++)
        for (size_t i = 0; i < problem->splits[split].held.count; i++, at += 4)
            memcpy(gathered + at,
                   (const char *)items + 4 * (size_t)problem->splits[split].held.items[i], 4);
    return gathered;
}

static saep_status gather_selection(struct problem *problem, saep_error *error) {
    const struct targets *all = &problem->examples.targets;
    struct targets *selection = &problem->selection;
    selection->classes = all->classes;
    for (int split = 0; split < problem->split_count; split++)
        selection->rows += problem->splits[split].held.count;
    bool failed = false;
    selection->labels = gather_held(problem, all->labels, &failed);
    selection->values = gather_held(problem, all->values, &failed);
    selection->weights = gather_held(problem, all->weights, &failed);
    return failed ? FAIL_MEMORY(error) : SAEP_OK;
}

static uint64_t hash_array(uint64_t key, const void *items, size_t bytes) {
    return hash_bytes(key, items, items ? bytes : 0);
}

static uint64_t examples_key(const struct examples *examples) {
    const size_t size = shape_size(examples->shape), cells = examples->rows * size;
    const struct targets *targets = &examples->targets;
    /* The plain kernels round differently from the others. */
    uint64_t key = hash_mix(isa_current() == ISA_GENERIC, (uint64_t)targets->classes);
    key = hash_array(key, &examples->shape, sizeof examples->shape);
    key = hash_array(key, examples->pixels, cells);
    key = hash_array(key, examples->positions, cells * sizeof(float));
    key = hash_array(key, examples->slots, size * sizeof(int));
    key = hash_array(key, examples->slot_values, examples->slot_count * sizeof(float));
    key = hash_array(key, examples->slot_shares, examples->slot_count * sizeof(float));
    key = hash_array(key, targets->labels, targets->rows * sizeof(int32_t));
    key = hash_array(key, targets->values, targets->rows * sizeof(float));
    return hash_array(key, targets->weights, targets->rows * sizeof(float));
}

static saep_status encode_table(struct run *run, struct problem *problem,
                                const struct dataset *dataset, size_t max_bytes,
                                saep_error *error) {
    const struct encoding_source source = {problem->schema, dataset, problem->train, max_bytes};
    const struct encoding *encoding = &problem->encoding;
    run_stage(run, "encoding", 0, 0, 0);
    TRY(encoding_create(run, &source, &problem->encoding, error));
    if (encoding->features.count == 0)
        return FAIL(error, SAEP_BAD_DATA, "there is no column to learn from");
    struct examples *examples = &problem->examples;
    examples->shape = (struct shape){1, 1, encoding->features.count};
    examples->positions = encoding->positions;
    examples->slots = encoding->slots;
    examples->slot_values = encoding->slot_values;
    examples->slot_shares = encoding->slot_shares;
    examples->slot_count = encoding->slot_count;
    return SAEP_OK;
}

static saep_status prepare(struct run *run, const struct problem_data *data,
                           const struct search_settings *settings, struct problem *problem,
                           saep_error *error) {
    const struct dataset *dataset = data->dataset;
    *problem = (struct problem){data->schema, .spread = 1,
                                .examples = {.rows = dataset->rows,
                                             .shape = data->schema->image,
                                             .pixels = dataset->pixels,
                                             .targets = dataset->targets}};
    TRY(choose_training_rows(data, &problem->train, error));
    if (problem->train.count < 2)
        return FAIL(error, SAEP_BAD_DATA, "training needs at least 2 rows, and got %zu",
                    problem->train.count);
    problem->rows = problem->train.count + data->validation.count;
    TRY(split_problem(problem, data, settings, error));
    if (!dataset->pixels)
        TRY(encode_table(run, problem, dataset, settings->max_bytes, error));
    if (dataset->targets.weights)
        TRY(scale_weights(problem, error));
    if (!dataset->targets.classes)
        TRY(standardise_values(problem, error));
    problem->examples.key = examples_key(&problem->examples);
    return gather_selection(problem, error);
}

saep_status problem_create(struct run *run, const struct problem_data *data,
                           const struct search_settings *settings, struct problem **problem,
                           saep_error *error) {
    struct problem *made = NEW(struct problem, 1);
    if (!made)
        return FAIL_MEMORY(error);
    const saep_status status = prepare(run, data, settings, made, error);
    if (status == SAEP_OK)
        *problem = made;
    else
        problem_free(made);
    return status;
}

void problem_free(struct problem *problem) {
    if (!problem)
        return;
    for (int i = 0; i < problem->split_count; i++)
        split_free(&problem->splits[i]);
    free(problem->splits);
    rows_free(&problem->train);
    encoding_free(&problem->encoding);
    dataset_free(&problem->storage);
    free(problem);
}
