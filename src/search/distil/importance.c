/* A few rows are predicted with one feature set to each of its slots in turn. The outputs are that
 * slot's point on a curve, and a gain is a part of the curve's variance. */
#include "search/distil/importance.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

enum { MOST_BASE_ROWS = 48, MOST_DIMENSIONS = 256, LEAST_PROBED = 3 };

struct curve {
    const struct feature *feature;
    const float *shares;
    int *slots, count; /* those that were tried; the missing slot is last */
    float *points;     /* [count][size] */
    size_t size;
};

static double variance_about_mean(const struct curve *curve, float *gains) {
    double total = 0, shares = 1e-30;
    for (int i = 0; i < curve->count; i++)
        shares += curve->shares[curve->slots[i]];
    for (size_t k = 0; k < curve->size; k++) {
        double mean = 0;
        for (int i = 0; i < curve->count; i++)
            mean += curve->shares[curve->slots[i]] / shares *
                    curve->points[(size_t)i * curve->size + k];
        for (int i = 0; i < curve->count; i++) {
            const double gap = curve->points[(size_t)i * curve->size + k] - mean;
            const double part = curve->shares[curve->slots[i]] / shares * gap * gap;
            gains[curve->slots[i]] += curve->feature->knots ? 0 : (float)part;
            total += part;
        }
    }
    return total;
}

/* What a straight line from one tried knot to another misses of those between. */
static double chord_error(const struct curve *curve, int from, int to) {
    const float *knots = curve->feature->knots, *first = curve->points + (size_t)from * curve->size;
    const float *last = curve->points + (size_t)to * curve->size;
    const double start = knots[curve->slots[from]], span = knots[curve->slots[to]] - start;
    double sum = 0;
    for (int i = from + 1; i < to; i++) {
        const float part = (float)((knots[curve->slots[i]] - start) / span);
        const float *point = curve->points + (size_t)i * curve->size;
        float squares = 0;
        for (size_t k = 0; k < curve->size; k++) {
            const float gap = point[k] - first[k] - part * (last[k] - first[k]);
            squares += gap * gap;
        }
        sum += (double)curve->shares[curve->slots[i]] * squares *
               (curve->slots[i] - curve->slots[i - 1]);
    }
    return sum;
}

static float removal_cost(const struct curve *curve, const int *left, int place) {
    return (float)(chord_error(curve, left[place - 1], left[place + 1]) -
                   chord_error(curve, left[place - 1], left[place]) -
                   chord_error(curve, left[place], left[place + 1]));
}

/* Removes the cheapest inner knot again and again. No knot gains less than one removed before it.
 */
static void rank_knots(const struct curve *curve, double variance, int *left, float *costs,
                       float *gains) {
    int count = curve->count - 1;
    for (int i = 0; i < count; i++)
        left[i] = i;
    for (int i = 1; i + 1 < count; i++)
        costs[i] = removal_cost(curve, left, i);
    for (float least = 0; count > 2;) {
        int place = 1;
        for (int i = 2; i + 1 < count; i++)
            place = costs[left[i]] < costs[left[place]] ? i : place;
        variance -= gains[curve->slots[left[place]]] = least = MAX(least, costs[left[place]]);
        memmove(left + place, left + place + 1, (size_t)(--count - place) * sizeof *left);
        for (int i = MAX(1, place - 1); i <= place && i + 1 < count; i++)
            costs[left[i]] = removal_cost(curve, left, i);
    }
    gains[0] = (float)MAX(variance, 0);
}

struct probing {
    const struct encoded *encoded;
    struct rows rows;
    struct oracle oracle;
    double rows_per_feature;
};

/* Adding one number to all logits changes nothing. */
static void centre_logits(float *logits, size_t rows, size_t classes) {
    for (size_t row = 0; classes && row < rows; row++, logits += classes) {
        float mean = 0;
        for (size_t k = 0; k < classes; k++)
            mean += logits[k] / (float)classes;
        for (size_t k = 0; k < classes; k++)
            logits[k] -= mean;
    }
}

static saep_status trace(const struct probing *probing, size_t index, size_t bases,
                         struct curve *curve, saep_error *error) {
    struct examples examples = probing->encoded->examples;
    const size_t width = shape_size(examples.shape), count = (size_t)curve->count * bases;
    OWNED float *positions = NEW_FLOATS(count * width);
    SCOPED(rows_free) struct rows all = {0};
    TRY(positions ? rows_all(count, &all, error) : FAIL_MEMORY(error));
    for (size_t i = 0; i < count; i++) {
        const size_t row = probing->rows.items[i % bases * probing->rows.count / bases];
        const int slot = curve->slots[i / bases];
        memcpy(positions + i * width, examples.floats + row * width, width * sizeof(float));
        positions[i * width + index] = (float)slot;
    }
    examples.floats = positions;
    TRY(probing->oracle.predict(probing->oracle.context, &examples, all, curve->points, error));
    centre_logits(curve->points, count, (size_t)examples.targets.classes);
    return SAEP_OK;
}

static saep_status measure_feature(const struct probing *probing, size_t index, size_t first_slot,
                                   float *gains, saep_error *error) {
    const struct encoding *encoding = &probing->encoded->encoding;
    const struct feature *feature = &encoding->features.items[index];
    const size_t outputs = (size_t)targets_outputs(&probing->encoded->examples.targets);
    const int own = feature->slots - 1;
    const int probed =
        feature->knots ? (int)MIN(own, MAX(LEAST_PROBED, probing->rows_per_feature / 2)) : own;
    const size_t most = CLAMP(MOST_DIMENSIONS / outputs, 1, MOST_BASE_ROWS);
    const size_t bases =
        (size_t)CLAMP(probing->rows_per_feature / (probed + 1), MIN(2, most), most);
    OWNED int *slots = NEW(int, 2 * (size_t)feature->slots);
    OWNED float *points = NEW(float, (size_t)(probed + 1) * (bases * outputs + 1));
    if (!slots || !points)
        return FAIL_MEMORY(error);
    struct curve curve = {
        feature, encoding->slot_shares + first_slot, slots, probed + 1, points, bases * outputs};
    for (int i = 0; i <= probed; i++)
        slots[i] = i < probed ? (int)((long)i * (own - 1) / MAX(1, probed - 1)) : own;
    TRY(trace(probing, index, bases, &curve, error));
    const double variance = variance_about_mean(&curve, gains);
    if (feature->knots)
        rank_knots(&curve, variance, slots + feature->slots,
                   points + (size_t)curve.count * curve.size, gains);
    for (int slot = 0; slot < feature->slots; slot++)
        gains[slot] /= (float)bases;
    return SAEP_OK;
}

saep_status importance_measure(const struct encoded *encoded, struct rows rows,
                               struct oracle oracle, float *gains, saep_error *error) {
    const struct features *features = &encoded->encoding.features;
    const struct probing probing = {encoded, rows, oracle,
                                    oracle.affordable_rows / features->count};
    for (size_t i = 0, slot = 0; i < (size_t)features->count;
         slot += (size_t)features->items[i++].slots)
        TRY(measure_feature(&probing, i, slot, gains + slot, error));
    return SAEP_OK;
}
