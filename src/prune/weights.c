/* Learned weights, by Newton's method: each step minimises the loss's quadratic model exactly on
 * the simplex. That costs no pass over the rows, and leaves useless members at exactly 0. */
#include "base/memory.h"
#include "prune/passes.h"

#include <math.h>
#include <string.h>

enum { MOST_STEPS = 60, MOST_HALVINGS = 12, TRANSFERS_PER_MEMBER = 400 };

/* Gains that the model promises, as shares of the objective. */
static const double NEGLIGIBLE = 2e-7;   /* about what sums of floats resolve */
static const double PERHAPS_LAST = 2e-2; /* from here, one step may well be enough */

struct newton {
    struct selector *selector;
    struct run *run;
    struct ensemble trial;
    struct derivatives model; /* with Gamma in its slopes */
    double objective;         /* at the latest trial */
    double *goal;             /* the model's minimum */
};

/* The member to move weight to from `giver`, for the largest gain; -1 if there is none. */
static int best_taker(const struct derivatives *model, size_t size, size_t giver, double room,
                      double *amount, double *gain) {
    const double *curvatures = model->curvatures;
    int taker = -1;
    for (size_t i = 0; i < size; i++) {
        const double fall = model->slopes[giver] - model->slopes[i];
        if (!(fall > 0))
            continue;
        const double bend = MAX(0, curvatures[giver * size + giver] + curvatures[i * size + i] -
                                       2 * curvatures[giver * size + i]);
        const double moved = fall < bend * room ? fall / bend : room;
        const double gained = moved * (fall - bend * moved / 2);
        if (taker < 0 || gained > *gain) {
            taker = (int)i;
            *amount = moved;
            *gain = gained;
        }
    }
    return taker;
}

/* Moves weight between pairs of members until the model stops falling, and returns by how much it
 * fell. Unlike a factorisation, this does not mind twins. It uses up the slopes. */
static double minimise_model(struct derivatives *model, size_t size, double *weights,
                             double negligible) {
    double fall = 0;
    for (int sweep = 0; sweep < TRANSFERS_PER_MEMBER; sweep++) {
        double swept = 0;
        for (size_t giver = 0; giver < size; giver++) {
            double amount = 0, gain = 0;
            const int taker = weights[giver] > 0
                                  ? best_taker(model, size, giver, weights[giver], &amount, &gain)
                                  : -1;
            if (taker < 0)
                continue;
            weights[giver] -= amount;
            weights[taker] += amount;
            for (size_t i = 0; i < size; i++)
                model->slopes[i] += amount * (model->curvatures[(size_t)taker * size + i] -
                                              model->curvatures[giver * size + i]);
            swept += gain;
        }
        fall += swept;
        if (!(swept > negligible))
            break;
    }
    return fall;
}

static saep_status model_trial(struct newton *newton, saep_error *error) {
    const struct ensemble *trial = &newton->trial;
    TRY(pass_derivatives(newton->selector, newton->run, trial, &newton->model, error));
    newton->objective = newton->model.outcome.loss + ensemble_penalty(newton->selector, trial);
    for (int i = 0; i < trial->size; i++)
        newton->model.slopes[i] += base_model_penalty(newton->selector, trial->ids[i]);
    return SAEP_OK;
}

static void aim(struct newton *newton, const struct ensemble *ensemble, double share) {
    for (int i = 0; i < ensemble->size; i++)
        newton->trial.weights[i] = (1 - share) * ensemble->weights[i] + share * newton->goal[i];
    ensemble_normalise(&newton->trial);
}

/* Ends at the goal if the objective there, which costs a fraction of a new model, is as promised.
 * A miss is the cubic term, which leaves 9/4 miss^2 / promised to gain; four times that is safe. */
static saep_status try_to_finish(struct newton *newton, struct ensemble *ensemble, double promised,
                                 bool *done, saep_error *error) {
    double objective;
    aim(newton, ensemble, 1);
    TRY(pass_objective(newton->selector, newton->run, &newton->trial, MEASURE_LOSS, &objective,
                       error));
    const double miss = newton->objective - promised - objective;
    *done = 9 * (miss / promised) * miss < NEGLIGIBLE * newton->objective;
    if (*done)
        ensemble_copy(ensemble, &newton->trial);
    return SAEP_OK;
}

/* Goes towards the goal as far as lowers the objective, and makes a new model there. */
static saep_status advance(struct newton *newton, struct ensemble *ensemble, bool *done,
                           saep_error *error) {
    const double before = newton->objective;
    for (int halvings = 0; halvings <= MOST_HALVINGS; halvings++) {
        aim(newton, ensemble, ldexp(1, -halvings));
        TRY(model_trial(newton, error));
        if (newton->objective < before) {
            ensemble_copy(ensemble, &newton->trial);
            return SAEP_OK;
        }
    }
    *done = true;
    return SAEP_OK;
}

static saep_status descend(struct newton *newton, struct ensemble *ensemble, saep_error *error) {
    const size_t size = (size_t)ensemble->size;
    ensemble_copy(&newton->trial, ensemble);
    TRY(model_trial(newton, error));
    bool done = false;
    for (int step = 0; step < MOST_STEPS && !done; step++) {
        const double negligible = NEGLIGIBLE * newton->objective;
        memcpy(newton->goal, ensemble->weights, size * sizeof(double));
        const double promised =
            minimise_model(&newton->model, size, newton->goal, negligible / 1e4);
        if (!(promised > negligible))
            break;
        /* Squared error is its own model. Near a probability of 0 the model is poor. */
        const enum loss_kind kind = newton->selector->kind;
        if (kind == LOSS_SQUARED ||
            (kind == LOSS_OF_LOGITS && promised < PERHAPS_LAST * newton->objective))
            TRY(try_to_finish(newton, ensemble, promised, &done, error));
        if (!done)
            TRY(advance(newton, ensemble, &done, error));
    }
    return SAEP_OK;
}

saep_status weights_learn(struct selector *selector, struct run *run, struct ensemble *ensemble,
                          saep_error *error) {
    const size_t size = (size_t)ensemble->size;
    if (size < 2)
        return SAEP_OK;
    OWNED double *room = NEW(double, (size + 2) * size);
    if (!room)
        return FAIL_MEMORY(error);
    struct newton newton = {selector, run, selector->room.trial, .goal = room,
                            .model = {.slopes = room + size, .curvatures = room + 2 * size}};
    return descend(&newton, ensemble, error);
}

saep_status selector_weigh(struct selector *selector, struct run *run, struct ensemble *ensemble,
                           double *objective, saep_error *error) {
    ensemble_make_uniform(ensemble);
    if (selector->settings.learned_weights)
        TRY(weights_learn(selector, run, ensemble, error));
    return pass_objective(selector, run, ensemble, selector->settings.objective, objective, error);
}
