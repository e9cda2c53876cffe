/* Muon's step against what it means: the momentum's singular vectors stay, and each singular value
 * goes through Jordan's polynomial. The gradients are built from known singular values, so the
 * expected step takes no matrix iteration. */
#include "base/random.h"
#include "train/sgd/tensor.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MOST = 37, STEPS = 3 };
static const float RATE = 0.02F, DECAY = 0.5F;

/* Gram and Schmidt's orthonormal vectors, from random ones. */
static void draw_basis(struct random *random, size_t count, size_t length,
                       double basis[MOST][MOST]) {
    for (size_t k = 0; k < count; k++) {
        for (size_t i = 0; i < length; i++)
            basis[k][i] = random_normal(random);
        for (size_t other = 0; other <= k; other++) {
            double dot = 0;
            for (size_t i = 0; i < length; i++)
                dot += basis[k][i] * basis[other][i];
            for (size_t i = 0; i < length; i++)
                basis[k][i] =
                    other < k ? basis[k][i] - dot * basis[other][i] : basis[k][i] / sqrt(dot);
        }
    }
}

/* Three rounds, after a division by the values' 4-norm, which is at least the largest. */
static void apply_polynomial(double *values, size_t count) {
    double fourths = 0;
    for (size_t k = 0; k < count; k++)
        fourths += pow(values[k], 4);
    for (size_t k = 0; k < count; k++) {
        values[k] /= pow(fourths, 0.25);
        for (int round = 0; round < 3; round++)
            values[k] =
                3.4445 * values[k] - 4.7750 * pow(values[k], 3) + 2.0315 * pow(values[k], 5);
        assert_true(values[k] > 0.6 && values[k] < 1.25);
    }
}

static void check_shape(enum isa isa, size_t rows, size_t columns, double size) {
    const struct kernels kernels = kernels_for(isa);
    const size_t rank = MIN(rows, columns);
    struct recipe recipe = recipe_plain(OPTIMIZER_MUON);
    recipe.weight_decay = DECAY;
    struct random random = {rows * columns, 0};
    double left[MOST][MOST], right[MOST][MOST], velocities[MOST] = {0}, wanted[MOST * MOST] = {0};
    float weights[MOST * MOST] = {0};
    draw_basis(&random, rank, rows, left);
    draw_basis(&random, rank, columns, right);
    struct tensor tensor = {rows * columns, weights, .rate = 1, .decay = 1, .columns = columns};
    assert_int_equal(tensor_prepare(&tensor, &recipe, NULL), SAEP_OK);
    for (int step = 0; step < STEPS; step++) {
        double singular[MOST], moves[MOST];
        for (size_t k = 0; k < rank; k++) {
            singular[k] = size * (0.1 + random_uniform(&random));
            velocities[k] = recipe.momentum * velocities[k] + singular[k];
            moves[k] = singular[k] + recipe.momentum * velocities[k]; /* Nesterov's */
        }
        apply_polynomial(moves, rank);
        for (size_t i = 0; i < tensor.count; i++) {
            double gradient = 0;
            wanted[i] *= 1 - RATE * DECAY;
            for (size_t k = 0; k < rank; k++) {
                const double direction = left[k][i / columns] * right[k][i % columns];
                gradient += singular[k] * direction;
                wanted[i] -= RATE * recipe.muon_rate * moves[k] * direction;
            }
            tensor.gradients[i] = (float)gradient;
        }
        tensor_step(&kernels, &recipe, (struct rates){RATE, 1, 1, step}, &tensor, tensor.gradients);
        for (size_t i = 0; i < tensor.count; i++)
            assert_true(fabs(weights[i] - wanted[i]) < 1e-5);
    }
    tensor_free(&tensor);
}

static void singular_values_follow_the_polynomial(void **state) {
    (void)state;
    for (enum isa isa = ISA_GENERIC; isa < ISA_COUNT; isa++) {
        if (!isa_supported(isa))
            continue;
        check_shape(isa, MOST, 19, 1);
        check_shape(isa, 5, 33, 1e-3);
        check_shape(isa, 16, 16, 1e3);
        check_shape(isa, 9, 1, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(singular_values_follow_the_polynomial)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
