#include "base/memory.h"
#include "base/random.h"
#include "prune/passes.h"
#include "prune/pruner.h"
#include "prune/votes.h"

#include <string.h>

#define PRUNER_ROW(name) &pruner_##name,
static const struct pruner *const TABLE[] = {PRUNERS(PRUNER_ROW)};

const char *pruner_name(size_t index) {
    return index < COUNT_OF(TABLE) ? TABLE[index]->name : NULL;
}

static saep_status find_pruner(const char *name, const struct pruner **pruner, saep_error *error) {
    for (size_t i = 0; i < COUNT_OF(TABLE); i++) {
        *pruner = TABLE[i];
        if (!name || strcmp(name, TABLE[i]->name) == 0)
            return SAEP_OK;
    }
#define PRUNER_WORD(name) " " #name
    return FAIL(error, SAEP_BAD_USAGE, "there is no pruner \"%s\"; use one of:%s", name,
                PRUNERS(PRUNER_WORD));
}

saep_status selector_create(const struct targets *targets, const struct selector_settings *settings,
                            struct selector **selector, saep_error *error) {
    const struct pruner *pruner;
    TRY(find_pruner(settings->pruner, &pruner, error));
    if (targets->rows == 0)
        return FAIL(error, SAEP_BAD_DATA, "there are no rows to select members on");
    if (targets->rows > UINT32_MAX - LOSS_TILE || targets->classes >= UINT16_MAX)
        return FAIL(error, SAEP_OVER_LIMIT, "too many rows or classes to select members on");
    struct selector *made = NEW(struct selector, 1);
    if (!made)
        return FAIL_MEMORY(error);
    made->targets = *targets;
    made->settings = *settings;
    made->settings.pruner = pruner->name;
    if (!targets->classes)
        made->settings.objective = made->settings.prune_on = MEASURE_LOSS;
    made->pruner = pruner;
    made->symbols = targets->classes ? (size_t)targets->classes + 1 : VALUE_BINS; /* 1: unseen */
    const saep_status status = passes_prepare(made, error);
    if (status == SAEP_OK)
        *selector = made;
    else
        selector_free(made);
    return status;
}

void selector_free(struct selector *selector) {
    if (!selector)
        return;
    for (int id = 0; id < selector->count; id++)
        selector_forget(selector, id);
    ballot_free(&selector->truth);
    free(selector->entries);
    free(selector->answers);
    free(selector->weights);
    free(selector->scratch);
    free(selector->sum);
    free(selector->best.row_losses);
    free(selector);
}

saep_status selector_add(struct selector *selector, struct base_model base_model, int *id,
                         saep_error *error) {
    if (!memory_reserve(&selector->entries, &selector->capacity, (size_t)selector->count + 1,
                        sizeof *selector->entries))
        return FAIL_MEMORY(error);
    *id = selector->count++;
    selector->entries[*id] = (struct entry){.base_model = base_model};
    return SAEP_OK;
}

void selector_forget(struct selector *selector, int id) {
    struct entry *entry = &selector->entries[id];
    if (entry->in_sum)
        passes_forget_sum(selector);
    ballot_free(&entry->ballot);
    free(entry->distances);
    *entry = (struct entry){.forgotten = true};
}

bool selector_chooses_afresh(const struct selector *selector) {
    return selector->pruner->choose != NULL;
}

bool selector_removes(const struct selector *selector) {
    return selector->pruner->score != NULL;
}

const char *selector_score_meaning(const struct selector *selector) {
    return selector->pruner->meaning;
}

void selector_watch(struct selector *selector, struct watcher watcher) {
    selector->watcher = watcher;
}

saep_status selector_assess(struct selector *selector, struct run *run,
                            const struct ensemble *ensemble, struct outcome *outcome,
                            saep_error *error) {
    if (ensemble->size < 1)
        return FAIL(error, SAEP_BAD_USAGE, "an ensemble needs at least one member");
    const size_t size = (size_t)ensemble->size;
    const uint64_t key = hash_bytes(hash_bytes(0, ensemble->ids, size * sizeof(int)),
                                    ensemble->weights, size * sizeof(double));
    for (size_t i = 0; i < MIN(selector->recent_count, (size_t)REMEMBERED); i++)
        if (selector->recent[i].key == key) {
            *outcome = selector->recent[i].outcome;
            return SAEP_OK;
        }
    TRY(pass_judge(selector, run, ensemble, outcome, NULL, error));
    const size_t slot = selector->recent_count++ % REMEMBERED;
    selector->recent[slot].key = key;
    selector->recent[slot].outcome = *outcome;
    return SAEP_OK;
}

saep_status selector_weigh(struct selector *selector, struct run *run, struct ensemble *ensemble,
                           double *objective, saep_error *error) {
    ensemble_make_uniform(ensemble);
    if (selector->settings.learned_weights)
        TRY(weights_learn(selector, run, ensemble, error));
    return ensemble_objective(selector, run, ensemble, selector->settings.objective, objective,
                              error);
}

void selector_combine(const struct selector *selector, const struct ensemble *ensemble,
                      float *outputs) {
    const size_t rows = selector->targets.rows, width = selector->width, count = rows * width;
    const size_t whole = count / LOSS_TILE * LOSS_TILE;
    memset(outputs, 0, count * sizeof(float));
    for (int i = 0; i < ensemble->size; i++) {
        const struct base_model *base_model = &selector->entries[ensemble->ids[i]].base_model;
        const float weight = (float)ensemble->weights[i];
        if (!base_model->outputs) {
            for (size_t row = 0; row < rows; row++)
                outputs[row * width + (size_t)base_model->votes[row]] += weight;
            continue;
        }
        selector->kernels->add(outputs, outputs, weight, base_model->outputs, whole);
        /* The end goes through the kernel too, so that equal outputs round alike. */
        float last[2][LOSS_TILE] = {{0}};
        const size_t left = (count - whole) * sizeof(float);
        memcpy(last[0], outputs + whole, left);
        memcpy(last[1], base_model->outputs + whole, left);
        selector->kernels->add(last[0], last[0], weight, last[1], LOSS_TILE);
        memcpy(outputs + whole, last[0], left);
    }
}
