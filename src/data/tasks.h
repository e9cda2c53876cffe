/* What can be predicted. A task is a row here, and its behaviour a file in task/. */
#ifndef SAEP_DATA_TASKS_H
#define SAEP_DATA_TASKS_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* The name, the most classes (0 where the answers are numbers), and the loss as --loss names it. */
#define TASKS(ROW)                                                                                 \
    ROW(BINARY, "binary", 2, NULL)                                                                 \
    ROW(MULTICLASS, "multiclass", INT_MAX, NULL)                                                   \
    ROW(REGRESSION, "regression", 0, "squared")                                                    \
    ROW(ABSOLUTE, "regression", 0, "absolute")                                                     \
    ROW(POISSON, "regression", 0, "poisson")                                                       \
    ROW(QUANTILE, "regression", 0, "quantile")                                                     \
    ROW(SEVERAL, "several", 0, NULL)                                                               \
    ROW(ANOMALY, "anomaly", 0, NULL)

#define TASK_ENUMERATOR(id, ...) TASK_##id,
enum task { TASKS(TASK_ENUMERATOR) TASK_COUNT };

static inline const char *task_name(enum task task) {
#define TASK_NAME(id, name, most, loss) name,
    static const char *const NAMES[] = {TASKS(TASK_NAME)};
    return NAMES[task];
}

static inline enum task task_chosen(size_t choice) {
    return choice <= TASK_REGRESSION ? (enum task)choice : TASK_ANOMALY;
}

/* Those that --task takes; NULL past the last. */
static inline const char *task_choice(size_t choice) {
    return choice <= TASK_REGRESSION + 1 ? task_name(task_chosen(choice)) : NULL;
}

static inline const char *task_loss_name(enum task task) {
#define TASK_LOSS(id, name, most, loss) loss,
    static const char *const NAMES[] = {TASKS(TASK_LOSS)};
    return NAMES[task];
}

static inline int task_most_classes(enum task task) {
#define TASK_MOST(id, name, most, loss) most,
    static const int MOST[] = {TASKS(TASK_MOST)};
    return MOST[task];
}

static inline bool task_allows_classes(enum task task, int classes) {
    return task_most_classes(task) ? classes >= 2 && classes <= task_most_classes(task) : !classes;
}

#endif
