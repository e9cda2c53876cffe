/* Small candidates that learn from a teacher, each with an encoding of its own. */
#ifndef SAEP_SEARCH_DISTIL_STUDENT_H
#define SAEP_SEARCH_DISTIL_STUDENT_H

#include "search/distil/teacher.h"

/* The size of the smallest student that any teacher could have. */
saep_status student_least(const struct search *search, struct spending *least, saep_error *error);

/* Designs a student to the plan and within the budgets, and encodes its rows.
 * The candidate then owns its view, even after a failure. */
saep_status student_create(const struct search *search, struct run *run, struct teacher *teacher,
                           struct student_plan plan, struct candidate *student, saep_error *error);

/* Encodes the rows for its training on all of them, in no more bytes. `*fits` says if that worked.
 */
saep_status student_extend(const struct search *search, struct run *run, struct candidate *student,
                           bool *fits, saep_error *error);

/* Takes out of its outputs what its teacher gained by stopping early on the held rows. */
void student_correct(const struct search *search, struct candidate *student);

#endif
