#include "train/device/sample_job.h"

#include "base/memory.h"
#include "base/random.h"

#include <math.h>

/* The features' slots, in turn. Every third feature is a category. */
static const int SLOTS[] = {9, 3, 5, 12, 2, 7, 4};
enum { MOST_SLOTS = 12 };

static void make_table(struct sample_job *s, struct random *random) {
    const size_t features = shape_size(s->examples.shape);
    for (size_t i = 0; i < features; i++) {
        const int slots = s->slots[i] = SLOTS[i % COUNT_OF(SLOTS)];
        const bool category = i % 3 == 2;
        for (int slot = 0; slot < slots; slot++, s->examples.slot_count++) {
            s->slot_values[s->examples.slot_count] =
                category ? NAN : 2.0F * (float)slot / (float)slots - 1;
            s->slot_shares[s->examples.slot_count] = 1.0F / (float)slots;
        }
        for (size_t row = 0; row < s->examples.rows; row++)
            s->positions[row * features + i] =
                (float)(category || row % 4 == 0 ? random_below(random, (uint32_t)slots)
                                                 : random_uniform(random) * (slots - 2));
    }
    s->examples.floats = s->positions;
    s->examples.slots = s->slots;
    s->examples.slot_values = s->slot_values;
    s->examples.slot_shares = s->slot_shares;
}

/* An answer can be learned, in part, from the first feature or from the picture's brightness. */
static void make_rows(struct sample_job *s, bool table, bool signal, struct random *random) {
    const size_t size = shape_size(s->examples.shape), rows = s->examples.rows;
    if (table)
        make_table(s, random);
    else if (signal)
        s->examples.floats = s->positions;
    else
        s->examples.pixels = s->pixels;
    for (size_t row = 0; row < rows; row++) {
        const double level =
            table ? s->positions[row * size] / (float)SLOTS[0] : random_uniform(random);
        for (size_t i = 0; !table && i < size; i++)
            s->pixels[row * size + i] = (uint8_t)(64 * level + random_below(random, 192));
        for (size_t i = row * size; signal && i < (row + 1) * size; i++)
            s->positions[i] = (float)s->pixels[i] / 64 - 2;
        s->labels[row] = (int32_t)(level * s->examples.targets.classes);
        s->values[row] = (float)(3 * level - 1.5 + random_normal(random) / 2);
        s->weights[row] = (float)(0.5 + random_uniform(random));
        s->rows[row] = (uint32_t)(rows - 1 - row);
    }
}

static saep_status append(struct network *network, struct sample_job_layer layer,
                          saep_error *error) {
    int sources[COUNT_OF(layer.back)] = {network->layer_count - 1}, count = 0;
    for (; count < (int)COUNT_OF(sources) && layer.back[count]; count++)
        sources[count] = network->layer_count - layer.back[count];
    return network_append(network,
                          (struct layer_plan){layer.kind, layer.activation, layer.units,
                                              MAX(count, 1), .sources = sources,
                                              .window = layer.window},
                          error);
}

saep_status sample_job_create(const struct sample_job_plan *plan, uint64_t seed,
                              struct sample_job *s, saep_error *error) {
    const size_t rows = plan->train + plan->held, size = shape_size(plan->shape);
    const bool table = !plan->signal && size == (size_t)plan->shape.channels;
    const size_t features = table ? size : 0;
    *s = (struct sample_job){.pixels = NEW(uint8_t, rows * (size - features)),
                             .positions = NEW(float, rows *(plan->signal ? size : features)),
                             .values = NEW(float, rows),
                             .weights = NEW(float, rows),
                             .slot_values = NEW(float, features *MOST_SLOTS),
                             .slot_shares = NEW(float, features *MOST_SLOTS),
                             .slots = NEW(int, features),
                             .labels = NEW(int32_t, rows),
                             .rows = NEW(uint32_t, rows)};
    if (!s->pixels || !s->positions || !s->values || !s->weights || !s->slot_values ||
        !s->slot_shares || !s->slots || !s->labels || !s->rows)
        return FAIL_MEMORY(error);
    s->examples =
        (struct examples){seed, rows, plan->shape,
                          .targets = {rows, plan->classes, s->labels, s->values, s->weights,
                                      .task = plan->classes ? TASK_MULTICLASS : TASK_REGRESSION}};
    make_rows(s, table, plan->signal, &(struct random){seed, 0});
    s->job =
        (struct job){&s->examples, .recipe = plan->recipe, .seed = hash_scramble(seed),
                     .train = {s->rows, plan->train}, .held = {s->rows + plan->train, plan->held}};
    struct network *network = &s->job.network;
    TRY(network_create(plan->shape, s->examples.slots, network, error));
    for (size_t i = 0;
         i < COUNT_OF(plan->layers) && (plan->layers[i].kind || plan->layers[i].units); i++)
        TRY(append(network, plan->layers[i], error));
    TRY(append(
        network,
        (struct sample_job_layer){LAYER_DENSE, .units = targets_outputs(&s->examples.targets)},
        error));
    job_seal(&s->job);
    return SAEP_OK;
}

void sample_job_free(struct sample_job *s) {
    void *const arrays[] = {s->pixels,      s->positions, s->values, s->weights, s->slot_values,
                            s->slot_shares, s->slots,     s->labels, s->rows};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    network_free(&s->job.network);
}

double sample_job_gap(const float *expected, const float *found, size_t count) {
    double gap = 0, size = 1e-30;
    for (size_t i = 0; i < count; i++) {
        const double difference = fabs((double)expected[i] - found[i]);
        if (isnan(difference))
            return INFINITY;
        gap = MAX(gap, difference);
        size = MAX(size, fabsf(expected[i]));
    }
    return gap / size;
}
