/* How good a search's result will be on new rows. */
#ifndef SAEP_SEARCH_ESTIMATE_H
#define SAEP_SEARCH_ESTIMATE_H

#include "search/state.h"
#include "task/task.h"

enum { ESTIMATE_BLOCKS = 5 }; /* each repeats the selection */

/* What turns the ensemble's outputs into the model's. */
struct calibration search_calibration(const struct search *search, const struct targets *targets,
                                      const float *outputs);

/* The least and the most that a regression predicts. */
void prediction_range(const struct problem *problem, float *low, float *high);

/* METRICS with "interval" for the selection rows, and those of a model that knows nothing. */
saep_status estimate_held_out(const struct search *search, struct metrics *metrics,
                              struct metrics *baseline, saep_error *error);

/* The same for the problem's later rows, from the search's `later_outputs`. */
saep_status estimate_later(const struct search *search, struct metrics *metrics, saep_error *error);

/* Warns if the later rows are clearly worse than the held-out ones. */
saep_status estimate_warn_of_drift(const struct search *search, struct run *run, saep_error *error);

/* From standardised outputs to those that the model's link takes. */
struct calibration calibration_in_units(const struct problem *problem,
                                        struct calibration calibration);

#endif
