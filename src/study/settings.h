/* Everything that decides a study's result. */
#ifndef SAEP_STUDY_SETTINGS_H
#define SAEP_STUDY_SETTINGS_H

#include "search/search.h"

/* Adds the options that `fit` would record for these settings, so that a model's length is the
 * same. It is called from any thread. Without one, models record no options. */
struct study_recorder {
    saep_status (*record)(const void *context, const struct search_settings *settings,
                          struct option_list *options, saep_error *error);
    const void *context;
};

/* The lists are spelled as their options are, or NULL. */
struct study_settings {
    struct search_settings search; /* a method replaces the pruner and the weights */
    const char *methods;           /* "adanet,pie.w"; none: the paper's eight */
    const char *unranked;          /* more methods, left out of the ranks and tests */
    const char *alphas;            /* "0:1:0.05,0.33" */
    const char *pairs;             /* "6-9,mnist:5-8,all" */
    const char *names;             /* one per data set, in place of those derived */
    struct study_recorder recorder;
    int folds;
    int folds_at_once; /* 0: by the cores and the memory. No result depends on it. */
    bool on_device;    /* which is quickest with many folds */
};

#endif
