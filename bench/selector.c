/* What a search spends on selection: seven rounds of two candidates on 60,000 x 10 logits, on one
 * thread, as `saep compare` runs them. */
#include "prune/selector.h"
#include "base/machine.h"
#include "base/random.h"

#include <stdio.h>

enum { ROWS = 60000, CLASSES = 10, ROUNDS = 7, CANDIDATES = 2 * ROUNDS, REPEATS = 5 };

static saep_status rounds(struct selector *selector, float *const *outputs, saep_error *error) {
    int ids[CANDIDATES];
    double weights[CANDIDATES], scores[CANDIDATES], objective;
    struct ensemble ensemble = {0, ids, weights};
    for (int i = 0; i < CANDIDATES; i++) {
        ensemble.size += i % 2 == 0;
        TRY(selector_add(selector, (struct base_model){.outputs = outputs[i]},
                         &ids[ensemble.size - 1], error));
        TRY(selector_weigh(selector, NULL, &ensemble, &objective, error));
        struct prune_step step = {.scores = scores};
        if (i % 2)
            TRY(selector_prune(selector, NULL, &ensemble, (uint64_t)i, false, &step, error));
    }
    return SAEP_OK;
}

static saep_status measure(const struct targets *targets, float *const *outputs,
                           const struct selector_settings *settings, saep_error *error) {
    double least = 1e9;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        const double start = machine_seconds();
        struct selector *selector;
        TRY(selector_create(targets, settings, &selector, error));
        const saep_status status = rounds(selector, outputs, error);
        selector_free(selector);
        TRY(status);
        const double seconds = machine_seconds() - start;
        least = MIN(least, seconds);
    }
    printf("%-5s %-8s %6.2f ms a round\n", settings->pruner,
           settings->learned_weights ? "learned" : "uniform", 1e3 * least / ROUNDS);
    return SAEP_OK;
}

int main(void) {
    static int32_t labels[ROWS];
    static float logits[CANDIDATES][ROWS * CLASSES];
    float *outputs[CANDIDATES];
    struct random random = {0};
    for (int i = 0; i < ROWS * CLASSES; i++) {
        if (i % CLASSES == 0)
            labels[i / CLASSES] = (int32_t)random_below(&random, CLASSES);
        const double shared =
            6 * (i % CLASSES == labels[i / CLASSES]) + 1.7 * random_normal(&random);
        for (int m = 0; m < CANDIDATES; m++)
            logits[m][i] = (float)(shared + (2 + m % 3) * (random_uniform(&random) - 0.5));
    }
    for (int m = 0; m < CANDIDATES; m++)
        outputs[m] = logits[m];
    const struct targets targets = {.rows = ROWS, .classes = CLASSES, .labels = labels};
    saep_error error;
    for (size_t i = 0; i < 8; i++) {
        const struct selector_settings settings = {
            pruner_name(i % 4), i >= 4, .prune_on = MEASURE_ERROR, .alpha = 0.5, .tolerance = 1};
        if (measure(&targets, outputs, &settings, &error) != SAEP_OK) {
            (void)fprintf(stderr, "%s\n", error.message);
            return 1;
        }
    }
    return 0;
}
