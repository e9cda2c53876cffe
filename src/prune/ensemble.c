/* An ensemble as a list of weighted ids. */
#include "base/memory.h"
#include "prune/state.h"

#include <math.h>

saep_status ensemble_create(int room, struct ensemble *ensemble, saep_error *error) {
    *ensemble = (struct ensemble){0, NEW(int, (size_t)room), NEW(double, (size_t)room)};
    if (ensemble->ids && ensemble->weights)
        return SAEP_OK;
    ensemble_free(ensemble);
    return FAIL_MEMORY(error);
}

void ensemble_copy(struct ensemble *to, const struct ensemble *from) {
    to->size = from->size;
    for (int i = 0; i < from->size; i++) {
        to->ids[i] = from->ids[i];
        to->weights[i] = from->weights[i];
    }
}

void ensemble_free(struct ensemble *ensemble) {
    free(ensemble->ids);
    free(ensemble->weights);
    *ensemble = (struct ensemble){0};
}

int ensemble_find(const struct ensemble *ensemble, int id) {
    for (int i = 0; i < ensemble->size; i++)
        if (ensemble->ids[i] == id)
            return i;
    return -1;
}

void ensemble_add(struct ensemble *ensemble, int id, double weight) {
    int place = ensemble_find(ensemble, id);
    if (place >= 0) {
        ensemble->weights[place] += weight;
        return;
    }
    for (place = ensemble->size++; place > 0 && ensemble->ids[place - 1] > id; place--) {
        ensemble->ids[place] = ensemble->ids[place - 1];
        ensemble->weights[place] = ensemble->weights[place - 1];
    }
    ensemble->ids[place] = id;
    ensemble->weights[place] = weight;
}

void ensemble_remove(struct ensemble *ensemble, int place) {
    ensemble->size--;
    for (int i = place; i < ensemble->size; i++) {
        ensemble->ids[i] = ensemble->ids[i + 1];
        ensemble->weights[i] = ensemble->weights[i + 1];
    }
}

void ensemble_make_uniform(struct ensemble *ensemble) {
    for (int i = 0; i < ensemble->size; i++)
        ensemble->weights[i] = 1.0 / ensemble->size;
}

double ensemble_total(const struct ensemble *ensemble) {
    double sum = 0;
    for (int i = 0; i < ensemble->size; i++)
        sum += ensemble->weights[i];
    return sum;
}

void ensemble_normalise(struct ensemble *ensemble) {
    const double sum = ensemble_total(ensemble);
    if (sum > 0)
        for (int i = 0; i < ensemble->size; i++)
            ensemble->weights[i] /= sum;
    else
        ensemble_make_uniform(ensemble);
}

double base_model_penalty(const struct selector *selector, int id) {
    return selector->settings.depth_penalty * sqrt(selector->entries[id].model.depth);
}

double ensemble_penalty(const struct selector *selector, const struct ensemble *ensemble) {
    const double sum = ensemble_total(ensemble);
    double penalty = 0;
    for (int i = 0; i < ensemble->size; i++)
        penalty += ensemble->weights[i] * base_model_penalty(selector, ensemble->ids[i]);
    return sum > 0 ? penalty / sum : 0;
}

double ensemble_mean_cost(const struct selector *selector, const struct ensemble *ensemble) {
    double sum = 0, least = INFINITY, most = 0;
    for (int i = 0; i < ensemble->size; i++) {
        const double cost = selector->entries[ensemble->ids[i]].model.cost;
        sum += cost;
        least = MIN(least, cost);
        most = MAX(most, cost);
    }
    return least > 0 && least < most ? sum / ensemble->size : 0;
}
