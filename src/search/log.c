/* A round, as the observer hears it and as the model's history keeps it. */
#include "search/state.h"

#include "base/buffer.h"
#include "base/json.h"

#include <math.h>

static json_t *index_or_null(int index) {
    return index >= 0 ? json_integer(index) : json_null();
}

static saep_status record(struct search *search, const struct decision *decision,
                          saep_error *error) {
    const struct context *context = &search->context;
    json_t *candidates = json_array(), *scores = json_array(), *round = json_object();
    int failed = 0;
    for (int i = search->first_new; i < context->candidate_count; i++) {
        const struct candidate *candidate = &context->candidates[i];
        json_t *entry = json_object();
        failed |= json_object_set_new(entry, "architecture", json_string(candidate->design.name));
        failed |= json_object_set_new(entry, "depth", json_integer(candidate->design.depth));
        failed |= json_object_set_new(entry, "objective", number_or_null(decision->objectives[i]));
        failed |= json_array_append_new(candidates, entry);
    }
    for (int i = 0; i < decision->score_count; i++)
        failed |= json_array_append_new(scores, number_or_null(decision->scores[i]));
    const int pruned = decision->pruned < 0 ? -1 : context->candidates[decision->pruned].round;
    failed |= json_object_set_new(round, "candidates", candidates);
    failed |= json_object_set_new(round, "added", index_or_null(decision->added));
    failed |= json_object_set_new(round, "scores", scores);
    failed |= json_object_set_new(round, "pruned", index_or_null(pruned));
    failed |= json_object_set_new(round, "reason", json_string(decision->reason));
    failed |= json_array_append_new(search->rounds, round);
    return failed ? FAIL_MEMORY(error) : SAEP_OK;
}

static void write_headline(const struct search *search, const struct decision *decision,
                           struct buffer *text) {
    const struct context *context = &search->context;
    const struct problem *problem = context->problem;
    buffer_print(text, "round %d: ", context->round);
    if (decision->added >= 0)
        buffer_print(text, "added %s",
                     context->candidates[search->first_new + decision->added].design.name);
    else
        buffer_text(text, "added nothing");
    if (decision->pruned >= 0)
        buffer_print(text, ", pruned round %d's", context->candidates[decision->pruned].round);
    if (search->selection.ensemble.size == 0)
        return;
    buffer_print(text, "; %d member%s, ", search->selection.ensemble.size,
                 search->selection.ensemble.size == 1 ? "" : "s");
    if (problem->held.targets.classes)
        buffer_print(text, "loss %.4f, accuracy %.2f%%",
                     search->loss_scale * search->selection.outcome.loss,
                     100 * (1 - search->selection.outcome.error));
    else
        buffer_print(text, "RMSE %.5g",
                     sqrt(search->loss_scale * search->selection.outcome.loss) * problem->spread);
}

saep_status log_round(struct search *search, struct run *run, const struct decision *decision,
                      saep_error *error) {
    const struct context *context = &search->context;
    struct buffer text = {0};
    write_headline(search, decision, &text);
    for (int i = search->first_new; i < context->candidate_count; i++) {
        const struct candidate *candidate = &context->candidates[i];
        buffer_print(&text, "\n  tried %s: ", candidate->design.name);
        if (candidate->diverged)
            buffer_text(&text, "it diverged, and is dropped");
        else if (!context->problem->held.targets.classes)
            buffer_print(&text, "RMSE %.5g alone",
                         sqrt(search->loss_scale * candidate->loss) * context->problem->spread);
        else
            buffer_print(&text, "loss %.4g alone, objective %.4g with the others",
                         search->loss_scale * candidate->loss, decision->objectives[i]);
    }
    if (decision->reason[0])
        buffer_print(&text, "\n  %s", decision->reason);
    saep_status status = buffer_status(&text, error);
    if (status == SAEP_OK)
        status = record(search, decision, error);
    if (status == SAEP_OK)
        run_say(run, SAEP_EVENT_ROUND, "%s", text.bytes);
    buffer_free(&text);
    return status;
}
