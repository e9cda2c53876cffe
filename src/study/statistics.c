#include "study/statistics.h"

#include "study/distributions.h"

#include <math.h>

struct moments moments_of(const double *values, int count) {
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    const double mean = sum / count;
    for (int i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return (struct moments){mean, sqrt(squares / count)};
}

int compare_rounded(double a, double b) {
    const double left = nearbyint(a * 1e9), right = nearbyint(b * 1e9);
    return (left > right) - (left < right);
}

double paired_p(const double *a, const double *b, int count, double test_share) {
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] - b[i];
    const double mean = sum / count;
    if (count < 2 || compare_rounded(mean, 0) == 0)
        return 1;
    for (int i = 0; i < count; i++)
        squares += (a[i] - b[i] - mean) * (a[i] - b[i] - mean);
    if (squares == 0)
        return 0;
    /* The square of Student's t follows Fisher's distribution. */
    const double variance = squares / (count - 1) * (1.0 / count + test_share);
    return tail_fisher(mean * mean / variance, 1, count - 1);
}

void rank_values(const double *values, int count, double *ranks) {
    for (int i = 0; i < count; i++) {
        ranks[i] = 0.5 * (count + 1);
        for (int other = 0; other < count; other++)
            ranks[i] += 0.5 * compare_rounded(values[i], values[other]);
    }
}

/* The share of the ranks' variance that lies between methods is Kendall's W, and both statistics
 * follow from it. Ties lower the total variance, which is the usual correction. Ranks are halves,
 * so the sums are exact. */
struct friedman friedman_test(const double *ranks, int data_sets, int methods) {
    double between = 0, total = 0;
    for (int method = 0; method < methods; method++) {
        double sum = 0;
        for (int data = 0; data < data_sets; data++) {
            const double offset = ranks[(size_t)data * methods + method] - 0.5 * (methods + 1);
            sum += offset;
            total += offset * offset;
        }
        between += sum * sum;
    }
    struct friedman test = {.p = 1, .f = NAN, .f_p = NAN};
    if (methods < 2)
        return test;
    const double agreement = total > 0 ? between / (total * data_sets) : 0;
    test.chi_square = agreement * data_sets * (methods - 1);
    test.p = tail_chi_square(test.chi_square, methods - 1);
    if (data_sets > 1) {
        test.f = agreement < 1 ? (data_sets - 1) * agreement / (1 - agreement) : INFINITY;
        test.f_p = tail_fisher(test.f, methods - 1, (methods - 1) * (data_sets - 1));
    }
    test.critical_difference = normal_range_quantile(methods, SIGNIFICANCE) *
                               sqrt(methods * (methods + 1.0) / (12.0 * data_sets));
    return test;
}
