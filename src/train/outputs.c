#include "train/outputs.h"

#include "base/memory.h"
#include "net/inference.h"
#include "net/layer.h"
#include "train/sgd/gather.h"

#include <string.h>

enum { MOST_PARTS = 16, LEAST_PART_WORK = 50 * 1000 * 1000 };

struct outputs_task {
    struct run *run;
    const struct inference *inference;
    const struct examples *examples;
    struct rows rows;
    int head;
    size_t width, part_rows;
    float *outputs;
    atomic_bool failed;
};

static void output_part(void *context, size_t part) {
    struct outputs_task *task = context;
    const struct kernels kernels = kernels_for(isa_current());
    const size_t block = inference_block_rows(task->inference);
    const size_t inputs = whole_lines(block * shape_size(task->examples->shape));
    float *memory = NEW_FLOATS(inputs + inference_workspace(task->inference, block));
    if (!memory) {
        atomic_store(&task->failed, true);
        return;
    }
    const size_t end = MIN(task->rows.count, (part + 1) * task->part_rows);
    for (size_t row = part * task->part_rows; row < end && !run_cancelled(task->run);
         row += block) {
        const size_t count = MIN(block, end - row);
        gather_rows(&kernels, task->examples, (struct rows){task->rows.items + row, count}, memory);
        inference_run(task->inference, memory, count, memory + inputs);
        memcpy(task->outputs + row * task->width,
               inference_output(task->inference, task->head, count, memory + inputs),
               count * task->width * sizeof(float));
    }
    free(memory);
}

saep_status network_outputs(struct run *run, const struct network *network,
                            const struct examples *examples, struct rows rows, float *outputs,
                            saep_error *error) {
    struct inference *inference;
    TRY(inference_create(network, &inference, error));
    const double work = job_row_work(network) * (double)rows.count;
    const size_t parts = (size_t)CLAMP(work / LEAST_PART_WORK, 1, MOST_PARTS);
    const int head = network->layer_count - 1;
    struct outputs_task task = {run,
                                inference,
                                examples,
                                rows,
                                head,
                                shape_size(network->layers[head].shape),
                                (rows.count + parts - 1) / parts,
                                outputs,
                                false};
    run_each(run, parts, output_part, &task);
    inference_free(inference);
    return task.failed ? FAIL_MEMORY(error) : run_check(run, error);
}
