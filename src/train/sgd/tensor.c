#include "train/sgd/tensor.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

enum { EXACT_STEPS = 8 }; /* at first, momentum turns quickly */

enum update_rule tensor_rule(const struct tensor *tensor, const struct recipe *recipe) {
    static const enum update_rule RULES[] = {UPDATE_MOMENTUM, UPDATE_RMSPROP, UPDATE_ADAM,
                                             UPDATE_ADAM};
    return recipe->optimizer == OPTIMIZER_MUON && tensor->columns ? UPDATE_NESTEROV
                                                                  : RULES[recipe->optimizer];
}

saep_status tensor_prepare(struct tensor *tensor, const struct recipe *recipe, saep_error *error) {
    const enum update_rule rule = tensor_rule(tensor, recipe);
    const bool muon = rule == UPDATE_NESTEROV,
               has_squares = rule == UPDATE_RMSPROP || rule == UPDATE_ADAM;
    tensor->gradients = NEW_FLOATS(tensor->count);
    tensor->velocities = NEW_FLOATS(rule != UPDATE_RMSPROP ? tensor->count : 0);
    tensor->squares = NEW_FLOATS(has_squares ? tensor->count : 0);
    tensor->scratch =
        NEW_FLOATS(muon ? tensor->count + 4 * tensor->columns * tensor->columns + 1 : 0);
    const bool made = tensor->gradients && tensor->velocities && tensor->squares && tensor->scratch;
    return made ? SAEP_OK : FAIL_MEMORY(error);
}

void tensor_free(struct tensor *tensor) {
    free(tensor->gradients);
    free(tensor->velocities);
    free(tensor->squares);
    free(tensor->scratch);
}

static void multiply(const struct kernels *kernels, const float *a, size_t rows, size_t size,
                     const float *b, float *c) {
    kernels->product->multiply(
        &(struct product){rows, size, size, a, size, 1, b, size, c, .c_row = size});
}

/* Brings the singular values of x near 1 with Newton and Schulz's iteration
 * x <- x (a + b G + c G^2), G = x'x, in Jordan's coefficients. Returns where the result is.
 * It may remember the product of its factors, and the result's size. */
static float *orthogonalise(const struct kernels *kernels, const struct tensor *tensor, float *x,
                            bool remember) {
    const float a = MUON_A, b = MUON_B, c = MUON_C;
    const size_t size = tensor->columns, rows = tensor->count / size, cells = size * size;
    float *gram = tensor->scratch, *factor = gram + cells, *whole = factor + cells,
          *next = whole + 2 * cells + 1;
    for (int iteration = 0; iteration < MUON_ITERATIONS; iteration++) {
        kernels->product->multiply(
            &(struct product){size, size, rows, x, 1, size, x, size, gram, .c_row = size});
        float shrink = 1;
        if (iteration == 0) {
            /* The Frobenius norm of G bounds the largest squared singular value. */
            double squares = 0;
            for (size_t i = 0; i < cells; i++)
                squares += (double)gram[i] * gram[i];
            shrink = (float)(1 / sqrt(sqrt(squares) + UPDATE_EPSILON));
            kernels->elementwise->scale(gram, shrink * shrink, gram, cells);
        }
        multiply(kernels, gram, size, size, gram, factor);
        kernels->elementwise->add(factor, b / c, gram, factor, cells);
        for (size_t i = 0; i < cells; i += size + 1)
            factor[i] += a / c;
        kernels->elementwise->scale(factor, c * shrink, factor, cells);
        multiply(kernels, x, rows, size, factor, next);
        if (remember && iteration)
            multiply(kernels, whole, size, size, factor, gram);
        if (remember)
            memcpy(whole, iteration ? gram : factor, cells * sizeof *whole);
        float *spent = x;
        x = next;
        next = spent;
    }
    if (remember)
        tensor->scratch[4 * cells] = kernels->elementwise->dot(x, x, tensor->count);
    return x;
}

/* Momentum turns slowly, so the last iteration's factors nearly serve again, for a ninth of the
 * work. The result is given the same size. */
static float *orthogonalise_as_before(const struct kernels *kernels, const struct tensor *tensor,
                                      const float *x) {
    const size_t size = tensor->columns, cells = size * size;
    float *next = tensor->scratch + 4 * cells + 1;
    multiply(kernels, x, tensor->count / size, size, tensor->scratch + 2 * cells, next);
    const float squares = kernels->elementwise->dot(next, next, tensor->count);
    kernels->elementwise->scale(next, sqrtf(tensor->scratch[4 * cells] / (squares + 1e-30F)), next,
                                tensor->count);
    return next;
}

void tensor_step(const struct kernels *kernels, const struct recipe *recipe, struct rates rates,
                 const struct tensor *tensor, float *gradients) {
    const float decay = rates.rate * rates.fade * recipe->weight_decay * tensor->decay;
    struct update update = {tensor->count,      tensor->values,   gradients,
                            tensor->velocities, tensor->squares,  rates.rate * tensor->rate,
                            1 - decay,          recipe->momentum, recipe->square_decay};
    const enum update_rule rule = tensor_rule(tensor, recipe);
    update.rate *= rule == UPDATE_ADAM ? rates.correction : 1;
    kernels->update->step(rule, &update);
    if (rule != UPDATE_NESTEROV)
        return;
    const int every = MAX(1, recipe->muon_every);
    const float *direction = rates.step < EXACT_STEPS || rates.step % every == 0
                                 ? orthogonalise(kernels, tensor, gradients, every > 1)
                                 : orthogonalise_as_before(kernels, tensor, gradients);
    kernels->elementwise->add(tensor->values, -rates.rate * recipe->muon_rate, direction,
                              tensor->values, tensor->count);
}
