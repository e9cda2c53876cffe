/* A round, as the observer hears it and as the model's history keeps it. */
#include "search/state.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

static saep_status record(struct search *search, const struct decision *decision,
                          saep_error *error) {
    const struct context *context = &search->context;
    struct round *round = history_add_round(
        search->history, context->candidate_count - search->first_new, decision->score_count);
    if (!round)
        return FAIL_MEMORY(error);
    for (int i = 0, at = search->first_new; i < round->candidate_count; i++, at++) {
        const struct design *design = &context->candidates[at].design;
        round->candidates[i] = (struct round_candidate){text_copy(design->name), design->depth,
                                                        decision->objectives[at]};
        if (!round->candidates[i].architecture)
            return FAIL_MEMORY(error);
    }
    memcpy(round->scores, decision->scores, (size_t)round->score_count * sizeof(double));
    round->added = decision->added;
    round->pruned = decision->pruned < 0 ? -1 : context->candidates[decision->pruned].round;
    round->reason = text_copy(decision->reason);
    return round->reason ? SAEP_OK : FAIL_MEMORY(error);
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
