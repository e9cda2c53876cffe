/* The ranked methods set against each other on one quantity. */
#ifndef SAEP_STUDY_RANKING_H
#define SAEP_STUDY_RANKING_H

#include "study/results.h"

/* The baseline's, as in the paper. */
enum verdict { VERDICT_WIN, VERDICT_TIE, VERDICT_LOSS, VERDICT_COUNT };

/* The paper's rule (section IV-D) lets a better mean with a lower deviation win without a test. */
enum rule { RULE_T_TEST, RULE_PAPER, RULE_COUNT };

struct paired_test {
    double p, corrected_p; /* see paired_p */
    enum verdict verdicts[RULE_COUNT];
};

struct paired_test test_against_baseline(const struct results *results, int data, int method,
                                         enum quantity quantity);

struct method_rank {
    int method;
    double sum, average; /* over the data sets */
    int tallies[RULE_COUNT][VERDICT_COUNT];
};

struct ranking {
    enum quantity quantity;
    int count;
    struct method_rank *methods; /* in the methods' order */
    double *ranks;               /* [data][count]; the best is 1 */
    struct friedman friedman;
};

/* Call ranking_free after a failure too. */
saep_status ranking_create(const struct results *results, enum quantity quantity,
                           struct ranking *ranking, saep_error *error);
void ranking_free(struct ranking *ranking);

#endif
