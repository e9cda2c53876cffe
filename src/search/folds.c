/* Held-out rows cannot tell what a fold adds, since the other folds learned from them. How far the
 * kept networks' outputs are from those of all can, and needs no labels. */
#include "search/folds.h"

#include "base/maths.h"
#include "base/memory.h"
#include "data/features/perturb.h"
#include "search/frontier.h"

enum { PROBE_ROWS = 500, MOST_PROBED_OUTPUTS = 1 << 14 };

/* Of the loss as people read it: what the dropped folds may cost. */
static const double MOST_COST = 0.002;

static bool reads_all_rows(const struct search *search, const struct ensemble *ensemble) {
    return view_is_shared(member_of(search, ensemble, 0)->design.view) ||
           all_refitted(search, ensemble);
}

const struct encoded *folds_encoding(const struct search *search, const struct ensemble *ensemble) {
    return view_of_split(member_of(search, ensemble, 0)->design.view,
                         reads_all_rows(search, ensemble) ? ALL_ROWS : 0);
}

static int network_count(const struct search *search, const struct candidate *member) {
    return member_fold_count(search, member) +
           (member->refit && view_is_shared(member->design.view));
}

/* The network of all rows comes first. Each member then begins at another fold, so that a few
 * networks have seen every row between them. */
const struct job_result *folds_result(const struct search *search, const struct ensemble *ensemble,
                                      int place, int index) {
    const struct candidate *member = member_of(search, ensemble, place);
    const bool refit = member->refit && reads_all_rows(search, ensemble);
    return refit && index == 0
               ? member->refit
               : member->results[(place + index - refit) % member_fold_count(search, member)];
}

struct probe {
    float *outputs; /* [member][network][size], then the mean of all, then that of the kept */
    size_t rows, size, stride;
};

static saep_status predict_all(const struct search *search, const struct ensemble *ensemble,
                               const struct examples *examples, struct rows rows,
                               struct probe *probe, saep_error *error) {
    for (int place = 0; place < ensemble->size; place++)
        for (int i = 0; i < network_count(search, member_of(search, ensemble, place)); i++)
            TRY(family_of(search)->predict(
                NULL, folds_result(search, ensemble, place, i), PRECISION_F32, examples, rows,
                probe->outputs + (size_t)place * probe->stride + (size_t)i * probe->size, error));
    return SAEP_OK;
}

/* Networks agree on the rows that they learned from, so a table's are perturbed. */
static saep_status probe_networks(const struct search *search, const struct ensemble *ensemble,
                                  struct probe *probe, saep_error *error) {
    const struct problem *problem = search->context.problem;
    const struct encoded *encoded = folds_encoding(search, ensemble);
    const size_t width = (size_t)output_count(&search->context);
    const size_t count =
        MIN(problem->train.count, CLAMP(MOST_PROBED_OUTPUTS / width, 1, PROBE_ROWS));
    *probe = (struct probe){.rows = count, .size = count * width};
    probe->stride = probe->size * (size_t)(problem->held.split_count + 1);
    if (!(probe->outputs = NEW_FLOATS(probe->stride * (size_t)ensemble->size + 2 * probe->size)))
        return FAIL_MEMORY(error);
    SCOPED(dataset_free) struct dataset dataset = {0};
    SCOPED(encoded_free) struct encoded copies = {0};
    SCOPED(rows_free) struct rows rows = {0};
    struct encoding_source source = {problem->schema, problem_dataset(problem, ALL_ROWS),
                                     problem->train, .features = &encoded->encoding.features};
    TRY(perturb_rows(&source, &encoded->encoding, count, search->settings.seed, &dataset, error));
    source.dataset = &dataset;
    TRY(encoded_create(NULL, &source, &copies, error));
    TRY(rows_all(dataset.rows, &rows, error));
    return predict_all(search, ensemble, &copies.examples,
                       (struct rows){rows.items + problem->dataset.rows, count}, probe, error);
}

static void mix(const struct search *search, const struct ensemble *ensemble,
                const struct probe *probe, const int *counts, float *mean) {
    for (size_t k = 0; k < probe->size; k++)
        mean[k] = 0;
    for (int place = 0; place < ensemble->size; place++) {
        const struct candidate *member = member_of(search, ensemble, place);
        const int count = counts ? counts[place] : network_count(search, member);
        const float weight = member->sharpness * (float)(ensemble->weights[place] / count);
        for (size_t k = 0; k < (size_t)count * probe->size; k++)
            mean[k % probe->size] += weight * probe->outputs[(size_t)place * probe->stride + k];
    }
    if (task_type(search->targets.task)->link == LINK_SOFTMAX)
        logits_to_probabilities(mean, probe->rows, search->targets.classes, 1);
}

static float *mean_of_all(const struct ensemble *ensemble, const struct probe *probe) {
    return probe->outputs + (size_t)ensemble->size * probe->stride;
}

/* What the loss would rise by if the mean of all networks were the truth. */
static double divergence(const struct search *search, const struct ensemble *ensemble,
                         const struct probe *probe, const int *counts) {
    float *all = mean_of_all(ensemble, probe), *kept = all + probe->size;
    mix(search, ensemble, probe, counts, kept);
    double sum = 0;
    for (size_t k = 0; k < probe->size; k++)
        sum += search->targets.classes ? all[k] * maths_log(MAX(all[k], LEAST_PROBABILITY) /
                                                            MAX(kept[k], LEAST_PROBABILITY))
                                       : (double)(all[k] - kept[k]) * (all[k] - kept[k]);
    return sum / (double)probe->rows;
}

static struct spending spending_of(const struct search *search, const struct ensemble *ensemble,
                                   const int *counts) {
    struct spending spending = {0};
    for (int place = 0; place < ensemble->size; place++)
        for (int i = 0; i < counts[place]; i++)
            spending = spend(spending, member_of(search, ensemble, place)->size);
    spending.members = 0; /* more networks make no more members */
    return spending;
}

/* The member whose next network lowers the variance most for its bytes, or -1. */
static int best_next(const struct search *search, const struct ensemble *ensemble,
                     const int *counts) {
    const struct spending spending = spending_of(search, ensemble, counts);
    int best = -1;
    double best_gain = 0;
    for (int place = 0; place < ensemble->size; place++) {
        const struct candidate *member = member_of(search, ensemble, place);
        const double weight = ensemble->weights[place];
        const double gain =
            (weight * weight + 1e-12) / counts[place] / (counts[place] + 1) / member->size.bytes;
        if (counts[place] < network_count(search, member) && gain > best_gain &&
            budget_allows(&search->budget, spend(spending, member->size), 1)) {
            best = place;
            best_gain = gain;
        }
    }
    return best;
}

saep_status folds_choose(const struct search *search, const struct ensemble *ensemble, double loss,
                         int *counts, saep_error *error) {
    for (int place = 0; place < ensemble->size; place++)
        counts[place] = 1;
    struct probe probe = {0};
    const bool probed = search->compacts && task_type(search->targets.task)->kernel != LOSS_PLAIN &&
                        member_fold_count(search, member_of(search, ensemble, 0)) > 1;
    const saep_status status = probed ? probe_networks(search, ensemble, &probe, error) : SAEP_OK;
    if (probed && status == SAEP_OK)
        mix(search, ensemble, &probe, NULL, mean_of_all(ensemble, &probe));
    const double all = search_shown_loss(search, loss);
    double before = INFINITY;
    for (int last = -1; status == SAEP_OK; counts[last]++) {
        const double shown =
            probed ? search_shown_loss(search, loss + divergence(search, ensemble, &probe, counts))
                   : NAN;
        const double charge =
            all * frontier_charge(search, spending_bytes(spending_of(search, ensemble, counts)));
        if (last >= 0 && charge > 0 && shown + charge > before) {
            counts[last]--;
            break;
        }
        before = shown + charge;
        if (shown <= (1 + MOST_COST) * all || (last = best_next(search, ensemble, counts)) < 0)
            break;
    }
    free(probe.outputs);
    return status;
}
