/* The heavy layers' speed on one core, beside that core's peak in the same moments. */
#include "base/machine.h"
#include "base/memory.h"
#include "kernels/peak.h"
#include "search/spaces/builder.h"
#include "train/sgd/learner.h"

#include <stdio.h>

enum { TURNS = 75 };
static const double TURN_SECONDS = 0.001; /* short, so that few turns are interrupted */

static const struct shape_case {
    const char *name;
    enum layer_kind kind;
    struct shape input;
    int units, rows;
    bool first; /* reads the network's input, so it passes no gradient on */
    bool pooled;
} CASES[] = {
    {"dense 784 to 32, 64 rows", LAYER_DENSE, {28, 28, 1}, 32, 64, true, false},
    {"dense 64 to 64, 128 rows", LAYER_DENSE, {1, 1, 64}, 64, 128, false, false},
    {"dense 256 to 256, 128 rows", LAYER_DENSE, {1, 1, 256}, 256, 128, false, false},
    {"dense 3136 to 64, 32 rows", LAYER_DENSE, {1, 1, 3136}, 64, 32, false, false},
    {"dense 12544 to 10, 4 rows", LAYER_DENSE, {28, 28, 16}, 10, 4, false, false},
    {"convolution 1 to 16, 28 x 28", LAYER_CONVOLUTION, {28, 28, 1}, 16, 4, true, false},
    {"convolution 1 to 16, 28 x 28, pooled", LAYER_CONVOLUTION, {28, 28, 1}, 16, 32, true, true},
    {"convolution 3 to 32, 32 x 32, pooled", LAYER_CONVOLUTION, {32, 32, 3}, 32, 32, true, true},
    {"convolution 16 to 16, 28 x 28", LAYER_CONVOLUTION, {28, 28, 16}, 16, 4, false, false},
    {"convolution 32 to 64, 16 x 16, pooled", LAYER_CONVOLUTION, {16, 16, 32}, 64, 32, false, true},
    {"convolution 64 to 64, 8 x 8", LAYER_CONVOLUTION, {8, 8, 64}, 64, 32, false, false},
};

static double calls_per_second(void (*call)(const struct pass *), const struct pass *pass) {
    const double began = machine_seconds();
    int calls = 0;
    do {
        call(pass);
        calls++;
    } while (machine_seconds() - began < TURN_SECONDS);
    return calls / (machine_seconds() - began);
}

static void spin(const struct pass *pass) {
    (void)pass;
    ISA_SELECT(peak_kernels, isa_current())->spin();
}

static int ascending(const void *first, const void *second) {
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static double median(double *values) {
    qsort(values, TURNS, sizeof *values, ascending);
    return values[TURNS / 2];
}

/* A convolution is credited with the operations of the direct method, so it may pass the peak. */
static void time_pass(const struct shape_case *c, const struct pass *pass) {
    const struct layer *layer = pass->layer;
    const double work =
        2e-9 * c->rows * (double)layer->weight_count * layer->shape.height * layer->shape.width;
    double peaks[TURNS], forward[TURNS], backward[TURNS];
    for (int turn = 0; turn < TURNS; turn++) {
        peaks[turn] = 1e-9 * ISA_SELECT(peak_kernels, isa_current())->operations *
                      calls_per_second(spin, pass);
        forward[turn] = work * calls_per_second(layer_type(layer)->forward, pass) / peaks[turn];
        backward[turn] = (c->first ? 1 : 2) * work *
                         calls_per_second(layer_type(layer)->backward, pass) / peaks[turn];
    }
    printf("| %s | %s | %.0f | %.0f%% | %.0f%% |\n", c->name, isa_name(isa_current()),
           median(peaks), 100 * median(forward), 100 * median(backward));
}

static bool time_case(const struct shape_case *c) {
    const struct examples examples = {.shape = c->input};
    struct builder builder = {0};
    builder.status = network_create(c->input, NULL, &builder.network, NULL);
    int top = NETWORK_INPUT;
    if (!c->first)
        top = build_on(&builder, top, c->input.height > 1 ? LAYER_CONVOLUTION : LAYER_DENSE,
                       c->input.channels, ACTIVATION_NONE);
    top = build_on(&builder, top, c->kind, c->units, ACTIVATION_RELU);
    if (c->pooled)
        build_on(&builder, top, LAYER_MAX_POOL, 0, ACTIVATION_NONE);
    struct job job = {&examples, builder.network, .recipe = recipe_plain(OPTIMIZER_MOMENTUM)};
    job.recipe.slice = c->rows;
    struct learner learner = {0};
    const bool made = builder.status == SAEP_OK &&
                      learner_create(&job, job.recipe.shards, &learner, NULL) == SAEP_OK;
    if (made) {
        const struct workspace shard = {&learner.engine, learner.shards->memory, (size_t)c->rows,
                                        .fresh = true};
        engine_forward(&shard);
        engine_backward(&shard);
        const struct pass pass = engine_pass(&shard, top);
        time_pass(c, &pass);
    }
    learner_free(&learner);
    network_free(&builder.network);
    return made;
}

int main(void) {
    puts("| Layer | Kernels | Peak, GFLOP/s | Forward | Backward |\n|---|---|---|---|---|");
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        if (!time_case(&CASES[i]))
            return 1;
    return 0;
}
