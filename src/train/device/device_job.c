#include "train/device/device_job.h"

#include "base/memory.h"

#include <stddef.h>
#include <string.h>

enum { BLOCK_WORDS = 1 << 24, MOST_BLOCK_ROWS = 1024 };

#define CONTROL_FIELD(device_job, field)                                                           \
    ((device_job)->control + (word)(offsetof(struct control, field) / sizeof(word)))

struct placed_examples examples_place(struct plan *plan, const struct examples *examples) {
    const struct targets *targets = &examples->targets;
    const size_t rows = examples->rows, values = rows * shape_size(examples->shape);
    struct placed_examples placed;
    placed.inputs = examples->pixels ? plan_store(plan, examples->pixels, values, 1)
                                     : plan_store(plan, examples->positions, values, sizeof(float));
    placed.answers = targets->classes ? plan_store(plan, targets->labels, rows, sizeof(int32_t))
                                      : plan_store(plan, targets->values, rows, sizeof(float));
    placed.weights = plan_store(plan, targets->weights, rows, sizeof(float));
    return placed;
}

/* `embedding` is NULL where the tables are only looked up. */
static word place_features(struct plan *plan, const struct network *network,
                           const struct layer *layer, const struct embedding *embedding) {
    const size_t count = (size_t)network->input.channels;
    struct op_feature *features = plan_host_zeros(plan, count, sizeof *features);
    for (word i = 0, weight = 0, output = 0; features && i < count; i++) {
        const word slots = (word)network->slots[i];
        const word width = (word)embedding_width(network->slots[i], layer->units);
        const struct embedded own = embedding ? embedding->features[i] : (struct embedded){0};
        features[i] = (struct op_feature){slots,           width,           (word)own.terms, weight,
                                          (word)own.basis, (word)own.shape, output};
        weight += slots * width;
        output += width;
    }
    const word at = plan_store(plan, features, count, sizeof *features);
    free(features);
    return at;
}

static void place_layers(struct plan *plan, const struct device_job *device_job,
                         const struct network *network, bool training) {
    const struct learner *learner = &device_job->learner;
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        struct placed_layer *placed = &device_job->layers[i];
        *placed = (struct placed_layer){
            .weights = plan_store(plan, layer->weights, layer->weight_count, sizeof(float))};
        placed->biases = plan_store(plan, layer->biases, layer->bias_count, sizeof(float));
        if (layer->kind == LAYER_EMBED)
            placed->features = place_features(
                plan, network, layer,
                training && learner->trainable[i] ? &learner->layer_states[i].embedding : NULL);
    }
}

/* The slices are those of the processor's shards, as batch norm and the random numbers go by them.
 */
static void place_slices(struct flow *flow, size_t shards) {
    const size_t rows = flow->common.rows,
                 slice = (size_t)flow->device_job->learner.job->recipe.slice;
    word *table = plan_host_zeros(flow->plan, 2 * rows + 1, sizeof(word));
    for (size_t shard = 0; table && shard < shards; shard++) {
        const size_t start = rows * shard / shards;
        for (size_t row = start; row < rows * (shard + 1) / shards; row++) {
            flow->slice_count += (row - start) % slice == 0;
            table[row] = flow->slice_count - 1;
            table[rows + flow->slice_count] = (word)row + 1;
        }
    }
    flow->common.slices = plan_store(flow->plan, table, rows + flow->slice_count + 1, sizeof(word));
    free(table);
}

static void plan_draw(struct flow *flow, struct rows rows) {
    const struct job *job = flow->device_job->learner.job;
    struct op op = flow_op(flow, flow->trainable ? OP_DRAW : OP_TAKE, 1);
    op.picture = picture_of(job->examples->shape);
    op.in[0] = plan_store(flow->plan, rows.items, rows.count, sizeof *rows.items);
    op.out = flow->common.drawn;
    if (flow->trainable) {
        word *order = plan_host_zeros(flow->plan, rows.count, sizeof(word));
        for (word i = 0; order && i < rows.count; i++)
            order[i] = i;
        op.aside = plan_store(flow->plan, order, rows.count, sizeof(word));
        free(order);
        op.draw = (struct op_draw){(word)rows.count,
                                   {(word)job->seed, (word)(job->seed >> 32)},
                                   (word)job->recipe.shift,
                                   job->recipe.flip != 0};
    }
    flow_add(flow, op);
}

/* Plans drawing from `rows`, gathering, and the layers. A step draws a batch, a sweep a block. */
static struct flow plan_flow(struct plan *plan, const struct device_job *device_job,
                             enum program program, const struct network *network,
                             struct rows rows) {
    const struct job *job = device_job->learner.job;
    const bool step = program == PROGRAM_STEP;
    const size_t count = step ? (size_t)job->recipe.batch : device_job->block;
    struct flow flow = {
        plan,
        program,
        device_job,
        network,
        step ? device_job->learner.trainable : NULL,
        device_job->layers,
        .common = {.gate = step ? CONTROL_FIELD(device_job, learning)
                                : CONTROL_FIELD(device_job, sweeping),
                   .control = device_job->control,
                   .drawn = plan_zeros(plan, count * sizeof(struct drawn) / sizeof(word)),
                   .rows = (word)count}};
    place_slices(&flow, step ? (size_t)job->recipe.shards : 1);
    plan_draw(&flow, rows);
    const size_t values = count * shape_size(network->input);
    struct op gather = flow_op(&flow, job->examples->pixels ? OP_PIXELS : OP_POSITIONS, values);
    gather.picture = picture_of(network->input);
    gather.in[0] = device_job->examples.inputs;
    gather.out = flow.input = plan_zeros(plan, values);
    flow_add(&flow, gather);
    flow_forward(&flow);
    return flow;
}

static struct op loss_op(const struct flow *flow, enum op_kind kind) {
    const struct targets *targets = &flow->device_job->learner.job->examples->targets;
    struct op op = flow_op(flow, kind, flow->common.rows);
    op.in[0] = flow->layers[flow->network->layer_count - 1].output;
    op.in[1] = flow->device_job->examples.answers;
    op.in[2] = flow->device_job->examples.weights;
    op.loss = (struct op_loss){(word)targets->classes, .width = (word)targets_outputs(targets)};
    return op;
}

static void plan_sweep(struct plan *plan, struct device_job *device_job,
                       const struct network *network) {
    const struct job *job = device_job->learner.job;
    const struct flow flow = plan_flow(plan, device_job, PROGRAM_SWEEP, network, job->held);
    struct op emit = loss_op(&flow, OP_EMIT);
    emit.items *= emit.loss.width;
    emit.out = device_job->outputs = plan_zeros(plan, job->held.count * emit.loss.width);
    flow_add(&flow, emit);
}

void device_job_plan_training(struct plan *plan, struct device_job *device_job) {
    const struct job *job = device_job->learner.job;
    const struct network *network = &device_job->learner.network;
    place_layers(plan, device_job, network, true);
    if (job->recipe.checks && job->held.count)
        plan_sweep(plan, device_job, network);
    const struct flow flow = plan_flow(plan, device_job, PROGRAM_STEP, network, job->train);
    device_job->input = flow.input;
    struct op loss = loss_op(&flow, OP_LOSS_GRADIENT);
    loss.in[3] = plan_store(plan, job->offsets, job->train.count * loss.loss.width, sizeof(float));
    loss.loss.share = job->offsets ? job->share : 1;
    loss.loss.scale = loss.loss.share / (float)job->recipe.batch;
    loss.loss.smoothing = job->recipe.smoothing;
    flow_deliver(&flow, network->layer_count - 1, &loss);
    flow_add(&flow, loss);
    flow_backward(&flow);
}

void device_job_plan_outputs(struct plan *plan, struct device_job *device_job,
                             const struct network *network) {
    place_layers(plan, device_job, network, false);
    plan_sweep(plan, device_job, network);
}

/* Whole slices, in blocks of about equal size. */
static word block_rows(const struct learner *learner) {
    const size_t slice = (size_t)learner->job->recipe.slice,
                 held = MAX(1, learner->job->held.count);
    size_t row_words = shape_size(learner->network.input);
    for (int i = 0; i < learner->network.layer_count; i++)
        row_words += shape_size(learner->network.layers[i].shape);
    const size_t blocks = divide_up(held, CLAMP(BLOCK_WORDS / row_words, 1, MOST_BLOCK_ROWS));
    return divide_up(divide_up(held, blocks), slice) * (word)slice;
}

saep_status device_job_create(const struct job *job, struct device_job *device_job,
                              saep_error *error) {
    *device_job = (struct device_job){0};
    TRY(job_check(job, error));
    TRY(flow_check(&job->network, error));
    TRY(learner_create(job, &device_job->learner, error));
    TRY(early_stop_create(job, &device_job->stop, error));
    device_job->layers = NEW(struct placed_layer, (size_t)device_job->learner.network.layer_count);
    device_job->result = NEW(struct job_result, 1);
    if (device_job->result)
        *device_job->result = (struct job_result){.references = 1, .key = job->key};
    if (!device_job->layers || !device_job->result)
        return FAIL_MEMORY(error);
    device_job->block = block_rows(&device_job->learner);
    /* Folding batch norm only takes layers away, so the learner bounds what the outputs need. */
    struct plan plan = plan_measure(error);
    plan_zeros(&plan, sizeof(struct control) / sizeof(word));
    device_job_plan_training(&plan, device_job);
    device_job_plan_outputs(&plan, device_job, &device_job->learner.network);
    device_job->words = plan.used;
    return plan.status;
}

void device_job_free(struct device_job *device_job) {
    learner_free(&device_job->learner);
    early_stop_free(&device_job->stop);
    job_result_release(device_job->result);
    free(device_job->layers);
    *device_job = (struct device_job){0};
}
