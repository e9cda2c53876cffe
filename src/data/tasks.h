/* What can be predicted. A task is a row here, and its behaviour a file in task/. */
#ifndef SAEP_DATA_TASKS_H
#define SAEP_DATA_TASKS_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* The name, and the most classes: 0 where the answers are numbers. */
#define TASKS(ROW)                                                                                 \
    ROW(BINARY, "binary", 2)                                                                       \
    ROW(MULTICLASS, "multiclass", INT_MAX)                                                         \
    ROW(REGRESSION, "regression", 0)

#define TASK_ENUMERATOR(id, name, most) TASK_##id,
enum task { TASKS(TASK_ENUMERATOR) TASK_COUNT };

/* NULL past the last. */
static inline const char *task_name(size_t task) {
#define TASK_NAME(id, name, most) name,
    static const char *const NAMES[] = {TASKS(TASK_NAME)};
    return task < TASK_COUNT ? NAMES[task] : NULL;
}

static inline int task_most_classes(enum task task) {
#define TASK_MOST(id, name, most) most,
    static const int MOST[] = {TASKS(TASK_MOST)};
    return MOST[task];
}

static inline bool task_allows_classes(enum task task, int classes) {
    return task_most_classes(task) ? classes >= 2 && classes <= task_most_classes(task) : !classes;
}

#endif
