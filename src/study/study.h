/* Cross-validating methods. Each fold is a state machine, which asks for jobs and moves on as soon
 * as it has their results. */
#ifndef SAEP_STUDY_STUDY_H
#define SAEP_STUDY_STUDY_H

#include "study/results.h"
#include "train/feed.h"

struct study;

/* Checks the settings, whose texts are borrowed. Call study_free after a failure too. */
saep_status study_create(const struct study_settings *settings, struct study **study,
                         saep_error *error);
void study_free(struct study *study);

/* Plans the first jobs. The sources are borrowed. */
saep_status study_start(struct study *study, struct run *run, const struct study_source *sources,
                        size_t count, saep_error *error);

/* Its jobs, and its selecting, pruning and testing. What several methods ask for appears once. The
 * jobs come from several folds, so their examples differ. The run shows the study's progress. */
struct feed study_feed(struct study *study, struct run *run);

/* While nothing is under way: SAEP_MORE if jobs are waiting, else how the study ended. A failure
 * in one data set lets the earlier ones finish. */
saep_status study_status(const struct study *study, saep_error *error);

/* The data sets finished so far. */
const struct results *study_results(const struct study *study);

#endif
