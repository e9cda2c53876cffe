#include "train/early_stop.h"

#include "base/memory.h"
#include "task/task.h"

#include <math.h>
#include <string.h>

enum { CHUNK_ROWS = 64 };

saep_status early_stop_create(const struct job *job, struct early_stop *stop, saep_error *error) {
    const size_t width = (size_t)targets_outputs(&job->examples->targets);
    const size_t count = job->recipe.checks ? job_outputs(job, job->held) : 0;
    *stop = (struct early_stop){job, NEW_FLOATS(count), NEW_FLOATS(count),
                                NEW_FLOATS(count ? CHUNK_ROWS * width : 0), .lowest = INFINITY};
    for (int block = 0; block < STOP_BLOCKS; block++)
        stop->lowest_without[block] = INFINITY;
    return stop->latest && stop->outputs && stop->scratch ? SAEP_OK : FAIL_MEMORY(error);
}

void early_stop_free(struct early_stop *stop) {
    free(stop->latest);
    free(stop->outputs);
    free(stop->scratch);
}

bool early_stop_check(struct early_stop *stop, int step) {
    const struct job *job = stop->job;
    const struct kernels kernels = kernels_for(isa_current());
    const size_t width = (size_t)targets_outputs(&job->examples->targets), held = job->held.count;
    double losses[STOP_BLOCKS] = {0}, total = 0;
    for (size_t block = 0; block < STOP_BLOCKS; total += losses[block++]) {
        const size_t end = held * (block + 1) / STOP_BLOCKS;
        for (size_t first = held * block / STOP_BLOCKS; first < end; first += CHUNK_ROWS) {
            const struct rows rows = {job->held.items + first, MIN(CHUNK_ROWS, end - first)};
            losses[block] += task_type(job->examples->targets.task)
                                 ->loss(&(struct scoring){&kernels, &job->examples->targets, rows,
                                                          .outputs = stop->latest + first * width},
                                        stop->scratch);
        }
    }
    stop->idle_checks++;
    if (!isfinite(total))
        return false;
    for (size_t block = 0; block < STOP_BLOCKS; block++) {
        const size_t first = held * block / STOP_BLOCKS, end = held * (block + 1) / STOP_BLOCKS;
        /* A tie goes to the later check, as for a block that has all the rows. */
        if (total - losses[block] > stop->lowest_without[block])
            continue;
        stop->idle_checks = 0;
        stop->lowest_without[block] = total - losses[block];
        memcpy(stop->outputs + first * width, stop->latest + first * width,
               (end - first) * width * sizeof(float));
    }
    if (total >= stop->lowest)
        return false;
    stop->lowest = total;
    stop->best_step = step;
    return true;
}
