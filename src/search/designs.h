/* The designs of a model, as a text in its history from which --like trains them again.
 * Each is the fields in which it differs from the space's first design of its family. */
#ifndef SAEP_SEARCH_DESIGNS_H
#define SAEP_SEARCH_DESIGNS_H

#include "base/buffer.h"
#include "search/state.h"

/* Of the members; or of a student's weightiest teachers, and then its size. It adds nothing in a
 * space whose designs follow from the round. */
saep_status designs_write(const struct search *search, const struct ensemble *ensemble,
                          struct buffer *text, saep_error *error);

/* Fills up to `room` with those of settings.designs that are not yet candidates. */
saep_status designs_read(const struct search *search, struct design *designs, int room, int *count,
                         saep_error *error);

/* The bytes and the shape of its student; 0 bytes if it had none. */
struct student_plan designs_student(const char *text);

#endif
