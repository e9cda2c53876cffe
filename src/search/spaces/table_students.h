/* The table space's students. */
#ifndef SAEP_SEARCH_SPACES_TABLE_STUDENTS_H
#define SAEP_SEARCH_SPACES_TABLE_STUDENTS_H

#include "search/spaces/builder.h"

struct design table_student(const struct context *context, struct student_plan plan);
void table_student_settle(const struct context *context, struct design *design,
                          const struct network *network);

#endif
