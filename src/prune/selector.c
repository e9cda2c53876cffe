#include "base/memory.h"
#include "prune/pruner.h"
#include "prune/votes.h"
#include "prune/walk.h"

#include <string.h>

/* The outcomes that are kept. Only a pruner that chooses afresh comes back to many. */
enum { FEW_OUTCOMES = 256, MANY_OUTCOMES = 1 << 15 };

#define PRUNER_ROW(name) &pruner_##name,
static const struct pruner *const TABLE[] = {PRUNERS(PRUNER_ROW)};

const char *pruner_name(size_t index) {
    return index < COUNT_OF(TABLE) ? TABLE[index]->name : NULL;
}

const char *score_kind_name(enum score_kind kind) {
    static const char *const NAMES[] = {"logits", "probabilities", "labels"};
    return NAMES[kind];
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
    made->settings.type = settings->type ? settings->type : task_type(targets->task);
    if (!targets->classes)
        made->settings.objective = made->settings.prune_on = MEASURE_LOSS;
    made->pruner = pruner;
    made->symbols = targets->classes ? (size_t)targets->classes + 1 : VALUE_BINS; /* 1: unseen */
    made->cache_size = pruner->choose ? MANY_OUTCOMES : FEW_OUTCOMES;
    made->cache = NEW(struct cached, made->cache_size);
    const saep_status status = made->cache ? walk_prepare(made, error) : FAIL_MEMORY(error);
    if (status == SAEP_OK)
        *selector = made;
    else
        selector_free(made);
    return status;
}

static void room_free(struct room *room) {
    free(room->terms);
    free(room->changes);
    free((void *)room->fresh);
    ensemble_free(&room->trial);
    ensemble_free(&room->pruned);
    ensemble_free(&room->spared);
}

/* After a failure the selector is as it was. */
static bool grow(struct selector *selector) {
    struct room room = {.capacity = selector->room.capacity};
    if (!memory_reserve(&selector->entries, &room.capacity, room.capacity + 2,
                        sizeof(struct entry)))
        return false;
    const bool made = (room.terms = NEW(struct term, room.capacity)) &&
                      (room.changes = NEW(struct change, room.capacity)) &&
                      (room.fresh = NEW(struct change *, room.capacity)) &&
                      ensemble_create((int)room.capacity, &room.trial, NULL) == SAEP_OK &&
                      ensemble_create((int)room.capacity, &room.pruned, NULL) == SAEP_OK &&
                      ensemble_create((int)room.capacity, &room.spared, NULL) == SAEP_OK;
    room_free(made ? &selector->room : &room);
    if (made)
        selector->room = room;
    return made;
}

void selector_free(struct selector *selector) {
    if (!selector)
        return;
    for (int id = 0; id < selector->count; id++)
        selector_forget(selector, id);
    votes_free(&selector->truth);
    free(selector->entries);
    free(selector->answers);
    free(selector->cache);
    free(selector->scratch);
    free(selector->sum);
    free(selector->sums);
    room_free(&selector->room);
    free(selector);
}

saep_status selector_add(struct selector *selector, struct base_model base_model, int *id,
                         saep_error *error) {
    if ((size_t)selector->count + 2 > selector->room.capacity && !grow(selector))
        return FAIL_MEMORY(error);
    *id = selector->count++;
    selector->entries[*id] = (struct entry){.model = base_model};
    return SAEP_OK;
}

void selector_forget(struct selector *selector, int id) {
    struct entry *entry = &selector->entries[id];
    if (entry->in_sum)
        passes_forget_sum(selector);
    votes_free(&entry->votes);
    free(entry->distances);
    *entry = (struct entry){.forgotten = true};
}

bool selector_chooses_afresh(const struct selector *selector) {
    return selector->pruner->choose != NULL;
}

void selector_combine(const struct selector *selector, const struct ensemble *ensemble,
                      float *outputs) {
    const size_t rows = selector->targets.rows, width = selector->width, count = rows * width;
    const size_t whole = count / LOSS_TILE * LOSS_TILE;
    memset(outputs, 0, count * sizeof(float));
    for (int i = 0; i < ensemble->size; i++) {
        const struct base_model *model = &selector->entries[ensemble->ids[i]].model;
        const float weight = (float)ensemble->weights[i];
        if (!model->outputs) {
            for (size_t row = 0; row < rows; row++)
                outputs[row * width + (size_t)model->votes[row]] += weight;
            continue;
        }
        selector->kernels->add(outputs, outputs, weight, model->outputs, whole);
        /* The end goes through the kernel too, so that equal outputs round alike. */
        float last[2][LOSS_TILE] = {{0}};
        const size_t left = (count - whole) * sizeof(float);
        memcpy(last[0], outputs + whole, left);
        memcpy(last[1], model->outputs + whole, left);
        selector->kernels->add(last[0], last[0], weight, last[1], LOSS_TILE);
        memcpy(outputs + whole, last[0], left);
    }
}
