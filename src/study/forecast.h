/* How much work a study has done and has left, in the units of a search's step_cost. */
#ifndef SAEP_STUDY_FORECAST_H
#define SAEP_STUDY_FORECAST_H

#include "study/fold.h"

/* What a fold's steps so far have shown. All 0 before the first. */
struct forecast {
    int steps;
    double first, latest, planned; /* the jobs of the first step, of the latest, and of all */
    double growth;                 /* what a round is expected to add, before any was seen to */
    double testing;                /* as a share of the training */
    double from, to;               /* the latest step's part of the searches */
    double urgency;                /* the longest chain of jobs that is left */
    bool by_rounds;                /* the space plans no work, and simply runs its rounds */
};

double job_cost(const struct job *job);

/* When the fold has listed a step's jobs, or has ended its searches. */
void forecast_update(struct forecast *forecast, const struct fold *fold);

/* Of all the study's folds, whose forecasts are in order. */
double forecast_total(const struct results *results, const struct forecast *forecasts);

#endif
