/* The round loop, as a state machine: it asks for jobs and is told their results. */
#ifndef SAEP_SEARCH_SEARCH_H
#define SAEP_SEARCH_SEARCH_H

#include "model/model.h"
#include "model/option_list.h"
#include "search/problem.h"

struct search;

/* The spaces' names; NULL past the last. */
const char *space_name(size_t index);

/* Plans the first jobs. `options` is copied into the model's history. The problem
 * and the settings' strings are borrowed. A budget that cannot be met fails here, naming the least.
 */
saep_status search_create(const struct problem *problem, const struct search_settings *settings,
                          const struct option_list *options, struct search **search,
                          saep_error *error);
void search_free(struct search *search);

/* The current step's jobs, valid until search_advance; none once the search is over. */
size_t search_jobs(const struct search *search, const struct job *const **jobs);

/* Retains the result of job `index`. */
void search_tell(struct search *search, size_t index, struct job_result *result);
bool search_was_told(const struct search *search, size_t index);

/* Once every job is told: selects, prunes, gives the round's account and plans the next jobs.
 * Returns SAEP_MORE while there are any. */
saep_status search_advance(struct search *search, struct run *run, saep_error *error);

/* The part of the whole search that the current jobs are, for a progress bar. */
void search_progress(const struct search *search, double *from, double *to);

/* When the current jobs should be done (see struct job_batch), or 0. */
double search_deadline(const struct search *search);

/* The best ensemble so far; SAEP_CANCELLED if no round has finished. */
saep_status search_model(struct search *search, struct model **model, saep_error *error);

/* The same, but candidates that a cancellation left unfinished may be in it. */
saep_status search_model_so_far(struct search *search, struct run *run, struct model **model,
                                saep_error *error);

/* For the problem's selection rows, in their order: predictions[rows][outputs], and with two
 * classes the thresholds[rows] that decide them. Neither was chosen on the row's own block. */
struct held_out {
    float *predictions, *thresholds;
};

/* Free it even if this fails. */
saep_status search_held_out(const struct search *search, struct held_out *held, saep_error *error);
void held_out_free(struct held_out *held);

/* The latest model's history, of which its file may have had room for only a part; or NULL. */
const struct history *search_history(const struct search *search);

#endif
