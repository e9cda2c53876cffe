/* Cross-validating methods, as a state machine: it asks for jobs and is given their results. */
#ifndef SAEP_STUDY_STUDY_H
#define SAEP_STUDY_STUDY_H

#include "study/results.h"
#include "train/backend.h"

#define STUDY_STAGE "comparing"

struct study;

/* Checks the settings, whose texts are borrowed. Call study_free after a failure too. */
saep_status study_create(const struct study_settings *settings, struct study **study,
                         saep_error *error);
void study_free(struct study *study);

/* Plans the first jobs. The sources are borrowed. */
saep_status study_start(struct study *study, struct run *run, const struct study_source *sources,
                        size_t count, saep_error *error);

/* The current step's jobs, valid until study_advance; none once the study is over. What several
 * methods ask for appears once. The jobs come from several folds, so their examples differ. */
struct job_batch study_jobs(struct study *study);

/* Once every job is finished: moves every search on, tests the folds that end and plans the next
 * jobs. Returns SAEP_MORE while there are any. */
saep_status study_advance(struct study *study, struct run *run, saep_error *error);

/* The part of the whole study that the current jobs are, for a progress bar. */
void study_progress(const struct study *study, double *from, double *to);

/* The data sets finished so far. */
const struct results *study_results(const struct study *study);

#endif
