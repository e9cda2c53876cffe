/* Choosing an ensemble afresh, and trying again where a budget got in the way. */
#include "base/memory.h"
#include "prune/pruner.h"

enum { OTHER_FIRSTS = 6, MOST_RETRIES = 32, MOST_MODELLED = 256 };

struct attempts {
    struct choice choice;
    struct ensemble trial, offers;
    struct ensemble *best;
    double objective; /* the best's */
    int made;
    bool improved;
};

/* A member of weight 0 costs bytes and time and gives nothing. */
static saep_status finish_weights(const struct choice *choice, saep_error *error) {
    struct ensemble *ensemble = choice->ensemble;
    ensemble_normalise(ensemble);
    if (!choice->selector->settings.learned_weights)
        return SAEP_OK;
    TRY(weights_learn(choice->selector, choice->run, ensemble, error));
    for (int i = ensemble->size - 1; i >= 0 && !choice->selector->settings.keep; i--)
        if (ensemble->weights[i] == 0)
            ensemble_remove(ensemble, i);
    return SAEP_OK;
}

/* Runs the pruner on the choice's pool, from its start; then refills the pool. */
static saep_status attempt(struct attempts *attempts, saep_error *error) {
    struct choice *choice = &attempts->choice;
    const struct pruner *pruner = choice->selector->pruner;
    choice->ensemble->size = 0;
    TRY((pruner->choose ? pruner : &pruner_backward)->choose(choice, error));
    TRY(finish_weights(choice, error));
    double objective;
    TRY(pass_objective(choice->selector, choice->run, choice->ensemble, MEASURE_LOSS, &objective,
                       error));
    const bool whole = choice->ensemble->size >= choice->selector->settings.keep;
    if (attempts->made++ == 0 || (whole && clearly_lower(objective, attempts->objective))) {
        attempts->objective = objective;
        ensemble_copy(attempts->best, choice->ensemble);
        attempts->improved = true;
    }
    ensemble_copy(&choice->pool, &choice->eligible);
    choice->start.size = 0;
    return SAEP_OK;
}

/* Chooses again and again from the base models smaller than the latest choice's largest: in swaps,
 * large ones would only take each other's place. */
static saep_status try_smaller(struct attempts *attempts, saep_error *error) {
    const struct selector *selector = attempts->choice.selector;
    struct ensemble *pool = &attempts->choice.pool;
    for (int tries = 0; tries < OTHER_FIRSTS; tries++) {
        double limit = 0;
        for (int i = 0; i < attempts->trial.size; i++)
            limit = MAX(limit, base_model_size(selector, attempts->trial.ids[i]));
        for (int i = pool->size - 1; i >= 0; i--)
            if (base_model_size(selector, pool->ids[i]) >= limit)
                ensemble_remove(pool, i);
        if (pool->size == 0)
            break;
        TRY(attempt(attempts, error));
    }
    ensemble_copy(pool, &attempts->choice.eligible);
    return SAEP_OK;
}

/* Judges the start with each base model that is no member of `taken`. */
static saep_status offer_all_but(struct attempts *attempts, const struct ensemble *taken,
                                 saep_error *error) {
    struct ensemble *offers = &attempts->offers;
    ensemble_copy(offers, &attempts->choice.eligible);
    for (int i = 0; i < taken->size; i++)
        ensemble_remove(offers, ensemble_find(offers, taken->ids[i]));
    return choice_try_adding(&attempts->choice, &attempts->choice.start, offers, error);
}

/* Starts from each of the best base models that the best attempt so far left out. */
static saep_status try_other_firsts(struct attempts *attempts, saep_error *error) {
    struct choice *choice = &attempts->choice;
    struct ensemble *offers = &attempts->offers;
    TRY(offer_all_but(attempts, attempts->best, error));
    for (int tries = 0; tries < OTHER_FIRSTS && offers->size > 0; tries++) {
        const int next = choice_best_offer(choice, offers);
        ensemble_add(&choice->start, offers->ids[next], 1);
        ensemble_remove(offers, next);
        TRY(attempt(attempts, error));
    }
    return SAEP_OK;
}

/* Adds to the start what fits and gains most per unit of cost, if anything gains. A first
 * member's gain is over the worst. */
static saep_status add_best_value(struct attempts *attempts, bool *added, saep_error *error) {
    struct choice *choice = &attempts->choice;
    struct ensemble *offers = &attempts->offers, *start = &choice->start;
    TRY(offer_all_but(attempts, start, error));
    double objective = 0, most = 0;
    for (int i = 0; i < offers->size; i++)
        objective = MAX(objective, offers->weights[i]);
    if (start->size)
        TRY(pass_objective(choice->selector, choice->run, start, MEASURE_LOSS, &objective, error));
    int best = -1;
    for (int i = 0; i < offers->size; i++) {
        const int id = offers->ids[i];
        const double gain =
            (objective - offers->weights[i]) / base_model_size(choice->selector, id);
        if (gain > most && choice_admits(choice, start, id)) {
            best = id;
            most = gain;
        }
    }
    *added = best >= 0;
    if (*added)
        ensemble_add(start, best, 1);
    return SAEP_OK;
}

/* A cheap member that gained early may only hurt once the others are there. */
static saep_status drop_harmful(struct choice *choice, saep_error *error) {
    struct ensemble *start = &choice->start;
    for (int i = start->size - 1; i >= 0 && start->size > 1; i--) {
        const int id = start->ids[i];
        double with, without;
        TRY(pass_objective(choice->selector, choice->run, start, MEASURE_LOSS, &with, error));
        ensemble_remove(start, i);
        TRY(pass_objective(choice->selector, choice->run, start, MEASURE_LOSS, &without, error));
        if (with < without)
            ensemble_add(start, id, 1);
    }
    return SAEP_OK;
}

/* Starts from the budget filled as a knapsack is; twice, to spend what the harmful members free. */
static saep_status try_gain_per_cost(struct attempts *attempts, saep_error *error) {
    const int keep = attempts->choice.selector->settings.keep;
    for (int round = 0; round < 2; round++) {
        for (bool added = true; added && (!keep || attempts->choice.start.size < keep);)
            TRY(add_best_value(attempts, &added, error));
        TRY(drop_harmful(&attempts->choice, error));
    }
    return attempt(attempts, error);
}

/* Lets the pruner spend what the best leaves over; then what each member frees by leaving. */
static saep_status try_swaps(struct attempts *attempts, int most_attempts, saep_error *error) {
    struct choice *choice = &attempts->choice;
    const struct ensemble *best = attempts->best;
    while (attempts->improved) {
        attempts->improved = false;
        for (int i = -1; i < best->size && attempts->made <= most_attempts; i++) {
            for (int other = 0; other < best->size; other++)
                if (other != i)
                    ensemble_add(&choice->start, best->ids[other], 1);
                else
                    ensemble_remove(&choice->pool, ensemble_find(&choice->pool, best->ids[i]));
            TRY(attempt(attempts, error));
        }
    }
    return SAEP_OK;
}

/* A quadratic model of the loss, which spares the retries most of their passes. Near a probability
 * of 0 it would be poor. */
static saep_status model_loss(struct attempts *attempts, saep_error *error) {
    struct choice *choice = &attempts->choice;
    struct ensemble *around = &attempts->offers;
    const size_t size = (size_t)choice->eligible.size;
    if (!choice->selector->pruner->guesses || choice->selector->kind == LOSS_OF_PROBABILITIES ||
        size > MOST_MODELLED)
        return SAEP_OK;
    if (!(choice->model.slopes = NEW(double, (size + 1) * size)))
        return FAIL_MEMORY(error);
    choice->model.curvatures = choice->model.slopes + size;
    ensemble_copy(around, attempts->best);
    for (size_t i = 0; i < size; i++)
        ensemble_add(around, choice->eligible.ids[i], 0);
    return pass_derivatives(choice->selector, choice->run, around, &choice->model, error);
}

static saep_status retry(struct attempts *attempts, saep_error *error) {
    const bool costs =
        ensemble_mean_cost(attempts->choice.selector, &attempts->choice.eligible) > 0;
    attempts->choice.retry = true;
    if (costs)
        TRY(model_loss(attempts, error));
    TRY(try_smaller(attempts, error));
    TRY(try_other_firsts(attempts, error));
    TRY(try_swaps(attempts, MOST_RETRIES, error));
    if (costs)
        TRY(try_gain_per_cost(attempts, error));
    return try_swaps(attempts, attempts->made + OTHER_FIRSTS, error);
}

static saep_status make_attempts(struct attempts *attempts, double *unread, saep_error *error) {
    struct choice *choice = &attempts->choice;
    struct selector *selector = choice->selector;
    for (int id = 0; id < selector->count; id++)
        if (!selector->entries[id].forgotten && choice_admits(choice, &choice->start, id))
            ensemble_add(&choice->eligible, id, 1);
    if (choice->eligible.size == 0)
        return SAEP_OK;
    choice->bound = false;
    ensemble_copy(&choice->pool, &choice->eligible);
    TRY(attempt(attempts, error));
    choice->scores = unread;
    /* Trying again would let the rows overrule the trust. */
    bool trusts = false;
    for (int i = 0; selector->pruner->trusts && i < attempts->best->size; i++)
        trusts |= selector->entries[attempts->best->ids[i]].model.trust > 0;
    if (choice->bound && !selector->pruner->exact && !trusts)
        TRY(retry(attempts, error));
    if (!selector->pruner->guarded)
        return SAEP_OK;
    return best_update(selector, choice->run, &selector->best, attempts->best, error);
}

saep_status selector_choose(struct selector *selector, struct run *run,
                            struct constraint constraint, struct ensemble *ensemble, double *scores,
                            saep_error *error) {
    struct attempts attempts = {.choice = {selector, run, .ensemble = &attempts.trial,
                                           .scores = scores, .constraint = constraint},
                                .best = ensemble};
    struct choice *choice = &attempts.choice;
    struct ensemble *lists[] = {&choice->pool,     &choice->start,    &choice->asked,
                                &choice->spare[0], &choice->spare[1], &choice->spare[2],
                                &choice->eligible, &attempts.trial,   &attempts.offers};
    ensemble->size = 0;
    for (int id = 0; id < selector->count; id++)
        scores[id] = 0;
    OWNED double *unread = NEW(double, (size_t)selector->count);
    saep_status status = unread ? SAEP_OK : FAIL_MEMORY(error);
    for (size_t i = 0; status == SAEP_OK && i < COUNT_OF(lists); i++)
        status = ensemble_create(selector->count, lists[i], error);
    if (status == SAEP_OK)
        status = make_attempts(&attempts, unread, error);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        ensemble_free(lists[i]);
    free(choice->model.slopes);
    return status;
}
