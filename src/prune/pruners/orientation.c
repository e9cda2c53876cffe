/* Orientation ordering (Martinez-Munoz and Suarez 2006). A member's signature is +1 on the rows
 * that it gets right and -1 on the rest. The reference is the part of (1, ..., 1) at right angles
 * to the mean signature: it points at the rows that the ensemble finds hard. */
#include "base/maths.h"
#include "base/memory.h"
#include "prune/pruner.h"
#include "prune/votes.h"

#include <math.h>

static double signature(const struct selector *selector, int id, size_t row) {
    return 2 * (selector->entries[id].votes.rows[row] == selector->truth.rows[row]) - 1;
}

/* By bisection on our own cosine, whose bits do not depend on the C library. */
static double degrees_of(double cosine) {
    double low = 0, high = PI;
    for (int i = 0; i < 40; i++) {
        const double middle = (low + high) / 2;
        *(maths_cos(middle) > cosine ? &low : &high) = middle;
    }
    return cosine == 0 ? 90 : (low + high) * 90 / PI;
}

/* Fills reference[rows], and returns its length. */
static double find_reference(const struct choice *choice, double *reference) {
    const struct selector *selector = choice->selector;
    const size_t rows = selector->targets.rows;
    for (int i = 0; i < choice->pool.size; i++)
        for (size_t row = 0; row < rows; row++)
            reference[row] += signature(selector, choice->pool.ids[i], row);
    double along = 0, squares = 0, length = 0;
    for (size_t row = 0; row < rows; row++) {
        along += selector->weights[row] * reference[row];
        squares += selector->weights[row] * reference[row] * reference[row];
    }
    for (size_t row = 0; row < rows; row++) {
        reference[row] = squares > 0 ? 1 - along * reference[row] / squares : 1;
        length += selector->weights[row] * reference[row] * reference[row];
    }
    return sqrt(length);
}

static saep_status choose(struct choice *choice, saep_error *error) {
    struct selector *selector = choice->selector;
    TRY(votes_collect(selector, choice->run, &choice->pool, error));
    OWNED double *reference = NEW(double, selector->targets.rows);
    if (!reference)
        return FAIL_MEMORY(error);
    const double lengths = find_reference(choice, reference) * sqrt(selector->total_weight);
    double acute_sum = 0, acute_count = 0;
    for (int i = 0; i < choice->pool.size; i++) {
        const int id = choice->pool.ids[i];
        double product = 0;
        for (size_t row = 0; row < selector->targets.rows; row++)
            product += selector->weights[row] * reference[row] * signature(selector, id, row);
        choice->scores[id] = degrees_of(lengths > 0 ? product / lengths : 0);
        if (choice->scores[id] < 90) {
            acute_sum += choice->scores[id];
            acute_count++;
        }
    }
    /* The authors' rule: the members whose angle is below the mean of the acute ones. */
    return choice_take_in_order(choice, acute_count > 0 ? acute_sum / acute_count : NAN, error);
}

const struct pruner pruner_orientation = {"orientation", "the angle to the reference, in degrees",
                                          .choose = choose};
