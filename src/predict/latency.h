/* Predicting how long one row takes on one core. */
#ifndef SAEP_PREDICT_LATENCY_H
#define SAEP_PREDICT_LATENCY_H

#include "data/features/features.h"
#include "net/precision.h"

#define LATENCY_TERMS 16

/* Microseconds per unit of each kind of work, to three digits so that they can be written down. */
struct latency_costs {
    double terms[LATENCY_TERMS];
};

/* Measures this machine, in about a second. */
saep_status latency_calibrate(struct latency_costs *costs, saep_error *error);

/* What adds up over a model's networks. Reading weights costs more once those held outgrow the
 * core's cache, so that part is kept apart. */
struct latency {
    double microseconds, bytes_read, bytes_held;
};

/* The network's weights may be absent. Includes what a call costs without any layer. */
struct latency latency_of(const struct latency_costs *costs, const struct network *network,
                          enum precision precision);

/* Of hashing texts as long as those that the features were fitted on. */
double latency_of_statistics(const struct latency_costs *costs, const struct features *features);

double latency_of_front_end(const struct latency_costs *costs, const struct schema *schema);
double latency_microseconds(const struct latency_costs *costs, struct latency latency);

static inline struct latency latency_sum(struct latency a, struct latency b) {
    return (struct latency){a.microseconds + b.microseconds, a.bytes_read + b.bytes_read,
                            a.bytes_held + b.bytes_held};
}

static inline double latency_estimate(const struct latency_costs *costs,
                                      const struct network *network, enum precision precision) {
    return latency_microseconds(costs, latency_of(costs, network, precision));
}

#endif
