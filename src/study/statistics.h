/* The tests of the paper's section IV. */
#ifndef SAEP_STUDY_STATISTICS_H
#define SAEP_STUDY_STATISTICS_H

#include <stddef.h>

#define SIGNIFICANCE 0.05

struct moments {
    double mean, deviation; /* divided by the count, as in the paper's tables */
};

struct moments moments_of(const double *values, int count);

/* -1, 0 or 1. Values that are equal to 9 decimals tie. */
int compare_rounded(double a, double b);

/* The two-tailed paired t-test: 1 where nothing differs, 0 where every pair differs alike.
 * Folds share training rows, which makes the plain test find differences too readily. Nadeau and
 * Bengio correct it by `test_share`, the test rows over the training rows; 0 is the plain test. */
double paired_p(const double *a, const double *b, int count, double test_share);

/* The lowest value has rank 1; ties share the mean of their ranks. */
void rank_values(const double *values, int count, double *ranks);

struct friedman {
    double chi_square, p;       /* corrected for ties; p is 1 where every rank ties */
    double f, f_p;              /* Iman and Davenport's form; NaN with one data set or method */
    double critical_difference; /* Nemenyi's, at SIGNIFICANCE */
};

/* From ranks[data_sets][methods]. */
struct friedman friedman_test(const double *ranks, int data_sets, int methods);

#endif
