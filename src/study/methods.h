/* The methods that a study compares. */
#ifndef SAEP_STUDY_METHODS_H
#define SAEP_STUDY_METHODS_H

#include "study/settings.h"

#define METHOD_NAME_BYTES 48

/* One setting of the search. PIE appears once per alpha, the alphas ascending. */
struct method {
    char name[METHOD_NAME_BYTES];  /* "pie.w" */
    char label[METHOD_NAME_BYTES]; /* "PIE.W" */
    char pruner[METHOD_NAME_BYTES];
    bool learned_weights, grow_if_better;
    double alpha;   /* NaN where the pruner has none */
    bool principal; /* it stands for its name: of a sweep, the alpha nearest the search's own */
    bool ranked;    /* principal, and in the ranks and tests */
    int family;     /* from 0; shared by methods that differ only in weights or alpha */
};

struct methods {
    struct method *items;
    int count;
    int baseline;    /* AdaNet if it is ranked, else the first ranked method */
    int alpha_count; /* above 1 in a sweep */
    size_t capacity;
};

/* The caller frees `items`, after a failure too. */
saep_status methods_parse(const struct study_settings *settings, struct methods *methods,
                          saep_error *error);

#endif
