#include "net/calibration.h"

#include "base/memory.h"
#include "net/cost.h"
#include "net/engine.h"

#include <math.h>

enum { FEWEST_ROWS = 64, MOST_ROWS = 1024, BLOCK_ROWS = 8, STEP_PRODUCTS = 40 };
static const double MOST_WORK = 1e9, MOST_VALUES = 1 << 22;

size_t calibration_rows(const struct network *network) {
    const struct cost cost = network_cost(network);
    const double rows = MIN(MOST_WORK / (1 + cost.products + STEP_PRODUCTS * cost.tree_steps),
                            MOST_VALUES / (double)shape_size(network->input));
    return (size_t)CLAMP(rows, FEWEST_ROWS, MOST_ROWS);
}

static void widen(int *reach, const float *values, size_t count) {
    float largest = 0x1p-30F;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, fabsf(values[i]));
    *reach = CLAMP(ilogbf(MIN(largest, 1e30F)) + 1 + REACH_OF_ONE, MAX(1, *reach), MOST_REACH);
}

/* An engine that trains keeps every layer's outputs, though here it has none to train. */
saep_status network_calibrate(struct network *network, const float *inputs, size_t rows,
                              saep_error *error) {
    SCOPED(engine_free) struct engine engine;
    TRY(engine_create(network, BLOCK_ROWS, &engine, error));
    OWNED float *memory = NEW_FLOATS(engine.floats);
    if (!memory)
        return FAIL_MEMORY(error);
    for (int i = 0; i < network->layer_count; i++)
        engine_pack(&engine, i, NULL);
    const size_t size = shape_size(network->input);
    widen(&network->reach, inputs, rows * size);
    for (size_t first = 0; first < rows; first += BLOCK_ROWS) {
        const struct workspace workspace = {&engine, memory, .rows = MIN(BLOCK_ROWS, rows - first)};
        memcpy(memory, inputs + first * size, workspace.rows * size * sizeof *memory);
        engine_forward(&workspace);
        for (int i = 0; i < network->layer_count; i++) {
            const int kept = i + layer_absorbs_next(network, &network->layers[i]);
            widen(&network->layers[i].reach, engine_pass(&workspace, kept).output,
                  workspace.rows * shape_size(network->layers[kept].shape));
        }
    }
    return SAEP_OK;
}
