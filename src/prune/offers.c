/* What the pruners that choose afresh share: asking the budget, and judging what might join. */
#include "prune/pruner.h"

#include <math.h>

bool choice_admits(struct choice *choice, const struct ensemble *ensemble, int id) {
    if (!choice->constraint.fits)
        return true;
    ensemble_copy(&choice->asked, ensemble);
    if (id >= 0)
        ensemble_add(&choice->asked, id, 1);
    const bool fits =
        choice->constraint.fits(choice->constraint.context, choice->asked.ids, choice->asked.size);
    choice->bound |= !fits;
    return fits;
}

saep_status choice_try_adding(struct choice *choice, const struct ensemble *counts,
                              struct ensemble *offers, saep_error *error) {
    struct selector *selector = choice->selector;
    struct change *changes = selector->room.changes;
    for (int i = 0; i < offers->size; i++)
        changes[i] = (struct change){offers->ids[i], .amount = 1};
    TRY(pass_changes(selector, choice->run, counts, changes, offers->size, error));
    const double total = ensemble_total(counts);
    const double penalties = total * ensemble_penalty(selector, counts);
    for (int i = 0; i < offers->size; i++)
        choice->scores[offers->ids[i]] = offers->weights[i] =
            MIN(changes[i].outcome.loss, 1e300) +
            (penalties + base_model_penalty(selector, offers->ids[i])) / (total + 1);
    return SAEP_OK;
}

/* The part of slopes . w + w' curvatures w / 2 that depends on the offer, times (total + 1)^2. */
void choice_guess_adding(struct choice *choice, const struct ensemble *counts,
                         struct ensemble *offers) {
    const struct ensemble *eligible = &choice->eligible;
    const size_t size = (size_t)eligible->size;
    const double total = ensemble_total(counts) + 1;
    for (size_t i = 0; i < size; i++) {
        const int id = eligible->ids[i];
        const double slope = choice->model.slopes[i] + base_model_penalty(choice->selector, id);
        choice->scores[id] = total * slope + choice->model.curvatures[i * size + i] / 2;
    }
    for (int member = 0; member < counts->size; member++) {
        const size_t row = (size_t)ensemble_find(eligible, counts->ids[member]) * size;
        for (size_t i = 0; i < size; i++)
            choice->scores[eligible->ids[i]] +=
                counts->weights[member] * choice->model.curvatures[row + i];
    }
    for (int i = 0; i < offers->size; i++)
        offers->weights[i] = choice->scores[offers->ids[i]];
}

int choice_best_offer(const struct choice *choice, const struct ensemble *offers) {
    int best = 0;
    for (int i = 1; i < offers->size; i++)
        if (offers->weights[i] < offers->weights[best] ||
            (offers->weights[i] == offers->weights[best] &&
             base_model_size(choice->selector, offers->ids[i]) <
                 base_model_size(choice->selector, offers->ids[best])))
            best = i;
    return best;
}

saep_status choice_report(struct choice *choice, const struct ensemble *counts, int added,
                          saep_error *error) {
    const struct watcher *watcher = &choice->selector->watcher;
    if (!watcher->see || choice->retry)
        return SAEP_OK;
    ensemble_copy(&choice->asked, counts);
    ensemble_normalise(&choice->asked);
    return watcher->see(watcher->context, &choice->asked, added, choice->scores, error);
}

saep_status choice_take_in_order(struct choice *choice, double cut, saep_error *error) {
    struct ensemble *left = &choice->pool, *taken = choice->spare;
    const int keep = choice->selector->settings.keep;
    double best = INFINITY;
    taken->size = 0;
    for (int i = 0; i < left->size; i++)
        left->weights[i] = choice->scores[left->ids[i]];
    for (int step = 0; left->size > 0; step++) {
        const bool given = step < choice->start.size;
        const int place =
            given ? ensemble_find(left, choice->start.ids[step]) : choice_best_offer(choice, left);
        const int id = left->ids[place];
        ensemble_remove(left, place);
        if (!given && !choice_admits(choice, taken, id))
            continue;
        ensemble_add(taken, id, 1);
        ensemble_make_uniform(taken);
        TRY(choice_report(choice, taken, id, error));
        double objective = 0;
        if (!keep && isnan(cut))
            TRY(pass_objective(choice->selector, choice->run, taken, MEASURE_LOSS, &objective,
                               error));
        const bool wanted = keep         ? taken->size <= keep
                            : isnan(cut) ? clearly_lower(objective, best)
                                         : choice->scores[id] < cut;
        if (wanted || given || taken->size == 1) {
            best = objective;
            ensemble_copy(choice->ensemble, taken);
        }
    }
    return SAEP_OK;
}
