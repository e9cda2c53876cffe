#include "train/ridge/solver.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

/* With few rows the solution weighs rows, and with few features it weighs those. */
struct system {
    const struct regression *regression;
    bool dual;
    struct matrix factor; /* of the inverse */
    float *gram, *right, *half, *solution, *diagonal, *residuals;
};

static void system_free(struct system *system) {
    free(system->factor.values);
    free(system->gram);
    free(system->right);
    free(system->residuals);
}

static saep_status system_create(struct run *run, const struct regression *regression,
                                 struct system *system, saep_error *error) {
    const struct matrix features = regression->features;
    const size_t size = MIN(features.rows, features.columns), cells = size * regression->outputs;
    *system = (struct system){regression,
                              features.rows <= features.columns,
                              {NEW_FLOATS(size * size), size, size},
                              NEW_FLOATS(size * size),
                              NEW_FLOATS(3 * cells + size),
                              .residuals = NEW_FLOATS(features.rows * regression->outputs)};
    if (!system->factor.values || !system->gram || !system->right || !system->residuals)
        return FAIL_MEMORY(error);
    system->half = system->right + cells;
    system->solution = system->half + cells;
    system->diagonal = system->solution + cells;
    if (system->dual)
        memcpy(system->right, regression->targets, cells * sizeof(float));
    else
        matrix_multiply_transposed(features, regression->targets, regression->outputs,
                                   system->right);
    return matrix_gram(run, features, system->dual, system->gram, error);
}

/* Of the rows when each is left out: exact in the dual, and by generalised cross-validation in the
 * primal. Gives the sum of their squares. */
static double find_residuals(const struct system *system, float shift) {
    const struct regression *regression = system->regression;
    const size_t size = system->factor.rows, rows = regression->features.rows;
    double freedom = (double)(rows - size), squares = 0;
    memset(system->diagonal, 0, size * sizeof(float));
    for (size_t row = 0; row < size; row++)
        for (size_t i = 0; i <= row; i++)
            system->diagonal[i] +=
                system->factor.values[row * size + i] * system->factor.values[row * size + i];
    for (size_t i = 0; i < size; i++)
        freedom += (double)shift * system->diagonal[i];
    if (!system->dual)
        matrix_multiply(regression->features, system->solution, regression->outputs,
                        system->residuals);
    for (size_t i = 0; i < rows * regression->outputs; i++) {
        float *residual = &system->residuals[i];
        *residual = system->dual
                        ? system->solution[i] / system->diagonal[i / regression->outputs]
                        : (regression->targets[i] - *residual) * (float)((double)rows / freedom);
        squares += (double)*residual * *residual;
    }
    return squares;
}

saep_status ridge_solve(struct run *run, const struct regression *regression, float *weights,
                        float *left_out, saep_error *error) {
    const struct matrix features = regression->features;
    const size_t outputs = regression->outputs;
    SCOPED(system_free) struct system system;
    TRY(system_create(run, regression, &system, error));
    double least = INFINITY;
    for (size_t i = 0; i < regression->penalty_count; i++) {
        const float shift = regression->penalties[i] * (float)features.columns;
        TRY(inverse_factor(run, system.gram, system.factor.rows, shift, system.factor.values,
                           error));
        matrix_multiply(system.factor, system.right, outputs, system.half);
        matrix_multiply_transposed(system.factor, system.half, outputs, system.solution);
        const double squares =
            left_out || regression->penalty_count > 1 ? find_residuals(&system, shift) : 0;
        if (i && squares > least) /* the penalties ascend, and the error has one dip */
            break;
        least = squares;
        if (system.dual)
            matrix_multiply_transposed(features, system.solution, outputs, weights);
        else
            memcpy(weights, system.solution, features.columns * outputs * sizeof *weights);
        for (size_t k = 0; left_out && k < features.rows * outputs; k++)
            left_out[k] = regression->targets[k] - system.residuals[k];
    }
    return SAEP_OK;
}
