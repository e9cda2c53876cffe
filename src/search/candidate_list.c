/* Candidates join the search, leave it, and are freed. */
#include "search/state.h"

#include "base/memory.h"

saep_status candidate_append(struct search *search, const struct candidate *candidate,
                             saep_error *error) {
    struct context *context = &search->context;
    if (!memory_reserve(&context->candidates, &search->candidate_capacity,
                        (size_t)context->candidate_count + 1, sizeof *candidate))
        return FAIL_MEMORY(error);
    context->candidates[context->candidate_count++] = *candidate;
    return SAEP_OK;
}

void candidate_dismiss(const struct search *search, struct candidate *candidate) {
    for (int split = 0; split < search->context.problem->held.split_count; split++) {
        job_result_release(candidate->results ? candidate->results[split] : NULL);
        free(candidate->train_outputs ? candidate->train_outputs[split] : NULL);
    }
    job_result_release(candidate->refit);
    free(candidate->results);
    free(candidate->train_outputs);
    candidate->results = NULL;
    candidate->refit = NULL;
    candidate->train_outputs = NULL;
}

void candidate_free(const struct search *search, struct candidate *candidate) {
    candidate_dismiss(search, candidate);
    free(candidate->outputs);
    if (candidate->own_view)
        view_free(candidate->own_view);
    free(candidate->own_view);
}
