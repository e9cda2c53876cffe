#include "train/device/device_job.h"

#include "base/memory.h"

#include <stddef.h>

enum { BLOCK_WORDS = 1 << 24, MOST_BLOCK_ROWS = 1024 };

#define CONTROL_FIELD(device_job, field)                                                           \
    ((device_job)->control + (word)(offsetof(struct control, field) / sizeof(word)))

struct placed_examples examples_place(struct graph *graph, const struct examples *examples) {
    const struct targets *targets = &examples->targets;
    const size_t rows = examples->rows, values = rows * shape_size(examples->shape);
    struct placed_examples placed;
    placed.inputs = examples->pixels ? graph_store(graph, examples->pixels, values, 1)
                                     : graph_store(graph, examples->floats, values, sizeof(float));
    placed.answers = targets->classes ? graph_store(graph, targets->labels, rows, sizeof(int32_t))
                                      : graph_store(graph, targets->values, rows, sizeof(float));
    placed.weights = graph_store(graph, targets->weights, rows, sizeof(float));
    placed.soft =
        graph_store(graph, targets->soft, rows * (size_t)targets_outputs(targets), sizeof(float));
    return placed;
}

/* `learned` is NULL where the tables are only looked up. */
static word place_features(struct graph *graph, const struct network *network,
                           const struct layer *layer, const struct embedded *learned) {
    const size_t count = (size_t)network->input.channels;
    struct op_feature *features = graph_host_zeros(graph, count, sizeof *features);
    for (struct lookup at = {0}; features && next_lookup(network, layer, &at);) {
        const struct embedded own = learned ? learned[at.feature] : (struct embedded){0};
        features[at.feature] =
            (struct op_feature){(word)at.slots,  (word)at.width,  (word)own.terms, (word)at.weight,
                                (word)own.basis, (word)own.shape, (word)at.output};
    }
    const word at = graph_store(graph, features, count, sizeof *features);
    free(features);
    return at;
}

static void place_layers(struct graph *graph, const struct device_job *device_job,
                         const struct network *network, bool training) {
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        struct placed_layer *placed = &device_job->layers[i];
        placed->weights = graph_store(graph, layer->weights, layer->weight_count, sizeof(float));
        placed->biases = graph_store(graph, layer->biases, layer->bias_count, sizeof(float));
        if (layer_type(layer)->embeds)
            placed->features =
                place_features(graph, network, layer,
                               training ? device_job->learner.layers[i].embedding.features : NULL);
    }
}

/* The slices are the processor's, since batch norm and the random numbers go by them. */
static void place_slices(struct flow *flow, size_t shards) {
    const size_t rows = flow->common.rows, slice = (size_t)flow->learner->job->recipe.slice;
    word *table = graph_host_zeros(flow->graph, 2 * rows + 1, sizeof(word));
    for (size_t shard = 0; table && shard < shards; shard++) {
        const size_t start = rows * shard / shards;
        for (size_t row = start; row < rows * (shard + 1) / shards; row++) {
            flow->slice_count += (row - start) % slice == 0;
            table[row] = flow->slice_count - 1;
            table[rows + flow->slice_count] = (word)row + 1;
        }
    }
    flow->common.slices =
        graph_store(flow->graph, table, rows + flow->slice_count + 1, sizeof(word));
    free(table);
}

static void plan_draw(struct flow *flow, struct rows rows) {
    const struct job *job = flow->learner->job;
    struct op op = flow_op(flow, flow->program == PROGRAM_STEP ? OP_DRAW : OP_TAKE, 1);
    op.picture = picture_of(job->examples->shape);
    op.in[0] = graph_store(flow->graph, rows.items, rows.count, sizeof *rows.items);
    op.out = flow->common.drawn;
    if (op.kind == OP_DRAW) {
        word *order = graph_host_zeros(flow->graph, rows.count, sizeof(word));
        for (word i = 0; order && i < rows.count; i++)
            order[i] = i;
        op.aside = graph_store(flow->graph, order, rows.count, sizeof(word));
        free(order);
        op.draw = (struct op_draw){(word)rows.count,
                                   {(word)job->seed, (word)(job->seed >> 32)},
                                   (word)job->recipe.shift,
                                   job->recipe.flip != 0};
    }
    flow_add(flow, op);
}

/* Plans drawing from `rows`, gathering, and the layers. A step draws a batch, a sweep a block. */
static struct flow plan_flow(struct graph *graph, const struct device_job *device_job,
                             enum program program, const struct network *network,
                             struct rows rows) {
    const struct job *job = device_job->learner.job;
    const bool step = program == PROGRAM_STEP;
    const size_t count = step ? (size_t)job->recipe.batch : device_job->block;
    struct flow flow = {
        graph,
        program,
        &device_job->learner,
        network,
        device_job->layers,
        .common = {.gate = step ? CONTROL_FIELD(device_job, learning)
                                : CONTROL_FIELD(device_job, sweeping),
                   .control = device_job->control,
                   .drawn = graph_zeros(graph, count * sizeof(struct drawn) / sizeof(word)),
                   .rows = (word)count}};
    place_slices(&flow, step ? (size_t)job->recipe.shards : 1);
    plan_draw(&flow, rows);
    const size_t values = count * shape_size(network->input);
    struct op gather = flow_op(&flow, job->examples->pixels ? OP_PIXELS : OP_POSITIONS, values);
    gather.picture = picture_of(network->input);
    gather.in[0] = device_job->examples.inputs;
    flow.input = flow_emit(&flow, gather, values);
    flow_forward(&flow);
    return flow;
}

static struct op loss_op(const struct device_job *device_job, const struct flow *flow,
                         enum op_kind kind) {
    const struct targets *targets = &flow->learner->job->examples->targets;
    struct op op = flow_op(flow, kind, flow->common.rows);
    op.in[0] = flow->layers[flow->network->layer_count - 1].output;
    op.in[1] = device_job->examples.answers;
    op.in[2] = device_job->examples.weights;
    op.loss = (struct op_loss){.width = (word)targets_outputs(targets)};
    return op;
}

static void plan_sweep(struct graph *graph, struct device_job *device_job,
                       const struct network *network) {
    const struct job *job = device_job->learner.job;
    const struct flow flow = plan_flow(graph, device_job, PROGRAM_SWEEP, network, job->held);
    struct op emit = loss_op(device_job, &flow, OP_EMIT);
    emit.items *= emit.loss.width;
    device_job->outputs = flow_emit(&flow, emit, job_outputs(job, job->held));
}

void device_job_plan_training(struct graph *graph, struct device_job *device_job) {
    const struct job *job = device_job->learner.job;
    const struct network *network = &device_job->learner.network;
    place_layers(graph, device_job, network, true);
    if (job->recipe.checks && job->held.count)
        plan_sweep(graph, device_job, network);
    const struct flow flow = plan_flow(graph, device_job, PROGRAM_STEP, network, job->train);
    device_job->input = flow.input;
    struct op loss = loss_op(device_job, &flow, device_job->loss);
    loss.in[3] = graph_store(graph, job->offsets, job_outputs(job, job->train), sizeof(float));
    loss.loss.share = job->offsets ? job->share : 1;
    loss.loss.scale = loss.loss.share / (float)job->recipe.batch;
    loss.in[4] = device_job->examples.soft;
    loss.loss.soft_share = job->recipe.soft_share;
    loss.loss.smoothing = job->recipe.smoothing;
    flow_deliver(&flow, network->layer_count - 1, loss);
    flow_backward(&flow);
}

void device_job_plan_outputs(struct graph *graph, struct device_job *device_job,
                             const struct network *network) {
    place_layers(graph, device_job, network, false);
    plan_sweep(graph, device_job, network);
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

saep_status device_loss(enum loss_kind kernel, enum op_kind *op, saep_error *error) {
    if (kernel != LOSS_OF_LOGITS && kernel != LOSS_SQUARED)
        return FAIL(error, SAEP_UNAVAILABLE, "this task's loss trains only with --device cpu");
    *op = kernel == LOSS_OF_LOGITS ? OP_SOFTMAX_GRADIENT : OP_SQUARED_GRADIENT;
    return SAEP_OK;
}

saep_status device_job_create(const struct job *job, struct device_job *device_job,
                              saep_error *error) {
    *device_job = (struct device_job){0};
    TRY(job_check(job, error));
    if (!flow_suits(&job->network))
        return FAIL(error, SAEP_UNAVAILABLE, "this network trains only with --device cpu");
    TRY(device_loss(task_type(job->examples->targets.task)->kernel, &device_job->loss, error));
    TRY(learner_create(job, &device_job->learner, error));
    device_job->layers = NEW(struct placed_layer, (size_t)device_job->learner.network.layer_count);
    if (!device_job->layers)
        return FAIL_MEMORY(error);
    device_job->block = block_rows(&device_job->learner);
    /* Folding batch norm only takes layers away, so the learner bounds what the outputs need. */
    struct graph graph = graph_measure(error);
    graph_zeros(&graph, sizeof(struct control) / sizeof(word));
    device_job_plan_training(&graph, device_job);
    device_job_plan_outputs(&graph, device_job, &device_job->learner.network);
    device_job->words = graph.used;
    return graph.status;
}

void device_job_free(struct device_job *device_job) {
    learner_free(&device_job->learner);
    free(device_job->layers);
    *device_job = (struct device_job){0};
}
