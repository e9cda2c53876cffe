/* An ensemble as a teacher. For each split, that split's networks label its training rows and
 * perturbed copies of them, so what a student learns owes nothing to the rows that judge it. */
#ifndef SAEP_SEARCH_DISTIL_TEACHER_H
#define SAEP_SEARCH_DISTIL_TEACHER_H

#include "data/features/subset.h"
#include "search/state.h"

struct transfer_set {
    struct dataset dataset; /* the problem's rows, then the copies; with soft targets */
    struct rows train;
    float *held_outputs; /* the teacher's, on the split's held rows */
    struct importance importance;
};

struct teacher {
    struct ensemble ensemble;
    const struct view *view;
    float *outputs;            /* as the selector has them */
    struct transfer_set *sets; /* for all rows, then per split; empty until they are needed */
    int set_count;
    double work;
};

/* Of the selected ensemble or a part of it, which may spend `work` on teaching. */
saep_status teacher_create(const struct search *search, const struct ensemble *ensemble,
                           double work, struct teacher **teacher, saep_error *error);
void teacher_free(struct teacher *teacher); /* NULL is fine */

/* Makes a split's transfer set, unless it is there. */
saep_status teacher_prepare(const struct search *search, struct run *run, struct teacher *teacher,
                            int split, saep_error *error);

static inline const struct transfer_set *teacher_set(const struct teacher *teacher, int split) {
    return &teacher->sets[split - ALL_ROWS];
}

#endif
