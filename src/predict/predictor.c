#include "predict/predictor.h"

#include "base/memory.h"
#include "data/signals/front_end.h"
#include "net/engine.h"
#include "predict/encoder.h"
#include "predict/fused.h"
#include "task/task.h"

#include <string.h>

enum {
    STACK_FLOATS = 6144, /* work that fits here takes nothing from the pool */
    POOL_SIZE = 256,     /* workspaces kept for later calls */
    TILE_ROWS = 6,       /* fused blocks are multiples of this */
    MOST_BLOCK_ROWS = 48,
    BLOCK_FLOATS = 1 << 17, /* half of a second-level cache */
};

/* A network's last layer. */
struct head {
    size_t offset;             /* in the plan */
    float of_member, of_model; /* its shares */
};

struct predictor {
    const struct model *model;
    struct head *heads; /* member after member */
    size_t head_count;
    const struct row_kernels *kernels;
    struct encoder encoder;
    struct front_end *front_end; /* of signals */
    struct fused fused;          /* for embeddings and dense layers, with a stride; */
    struct engine engine;        /* for all else */
    const struct elementwise_kernels *elementwise;
    enum link link;
    size_t block_rows, block_floats;
    _Atomic(float *) *pool;
};

/* One call's rows, from `raw`, `table` or `positions`. */
struct request {
    const struct predictor *predictor;
    struct run *run;
    struct raw_rows raw;
    const struct dataset *table;
    const float *positions;
    bool by_member;
    float *results;
    atomic_bool out_of_memory;
};

/* Rows from `first` on, and the memory they are worked in. A head's values for a row are at
 * work[offset * spread + row * stride]: the row kernels keep a row together, the others a layer. */
struct block {
    size_t first;
    const float *work;
    size_t spread, stride;
};

static saep_status list_heads(struct predictor *predictor, const struct plan *plan,
                              saep_error *error) {
    const struct model *model = predictor->model;
    for (int i = 0; i < model->member_count; i++)
        predictor->head_count += (size_t)model->members[i].head_count;
    struct head *head = predictor->heads = NEW(struct head, predictor->head_count);
    for (int i = 0; head && i < model->member_count; i++) {
        const struct member *member = &model->members[i];
        for (int k = 0; k < member->head_count; k++)
            *head++ =
                (struct head){plan->steps[member->heads[k]].offset, 1 / (float)member->head_count,
                              (float)(member->weight / member->head_count)};
    }
    return head ? SAEP_OK : FAIL_MEMORY(error);
}

static saep_status prepare(struct predictor *predictor, saep_error *error) {
    const struct model *model = predictor->model;
    const enum isa isa = isa_current();
    predictor->kernels = ISA_SELECT(row_kernels, isa);
    predictor->elementwise = ISA_SELECT(elementwise_kernels, isa);
    predictor->link = task_type(model->schema.task)->link;
    predictor->pool = memory_zeroed(POOL_SIZE, sizeof *predictor->pool);
    if (!predictor->pool)
        return FAIL_MEMORY(error);
    TRY(encoder_create(model, predictor->kernels, &predictor->encoder, error));
    if (model->schema.signal.length) {
        if (!(predictor->front_end = NEW(struct front_end, 1)))
            return FAIL_MEMORY(error);
        front_end_create(&model->schema, predictor->front_end);
    }
    if (!fused_suits(&model->network)) {
        TRY(engine_create(&model->network, 0, &predictor->engine, error));
        predictor->block_rows = predictor->engine.rows;
        predictor->block_floats = predictor->engine.floats;
        return list_heads(predictor, &predictor->engine.plan, error);
    }
    TRY(fused_create(&model->network, model->precision, &predictor->fused, error));
    const size_t fit = BLOCK_FLOATS / predictor->fused.stride / TILE_ROWS * TILE_ROWS;
    predictor->block_rows = CLAMP(fit, TILE_ROWS, MOST_BLOCK_ROWS);
    predictor->block_floats = predictor->block_rows * predictor->fused.stride;
    return list_heads(predictor, &predictor->fused.plan, error);
}

saep_status predictor_create(const struct model *model, struct predictor **predictor,
                             saep_error *error) {
    *predictor = NEW(struct predictor, 1);
    if (!*predictor)
        return FAIL_MEMORY(error);
    (*predictor)->model = model;
    const saep_status status = prepare(*predictor, error);
    if (status != SAEP_OK) {
        predictor_free(*predictor);
        *predictor = NULL;
    }
    return status;
}

void predictor_free(struct predictor *predictor) {
    if (!predictor)
        return;
    for (size_t i = 0; predictor->pool && i < POOL_SIZE; i++)
        free(atomic_load(&predictor->pool[i]));
    free((void *)predictor->pool);
    free(predictor->heads);
    free(predictor->front_end);
    encoder_free(&predictor->encoder);
    fused_free(&predictor->fused);
    engine_free(&predictor->engine);
    free(predictor);
}

/* The pool has no lock, so a fork cannot leave one held. */
static float *take_workspace(const struct predictor *predictor) {
    for (size_t i = 0; i < POOL_SIZE; i++) {
        float *work = atomic_load_explicit(&predictor->pool[i], memory_order_relaxed)
                          ? atomic_exchange(&predictor->pool[i], NULL)
                          : NULL;
        if (work)
            return work;
    }
    return NEW_FLOATS(predictor->block_floats);
}

static void return_workspace(const struct predictor *predictor, float *work) {
    for (size_t i = 0; i < POOL_SIZE; i++) {
        float *empty = NULL;
        if (atomic_compare_exchange_strong(&predictor->pool[i], &empty, work))
            return;
    }
    free(work);
}

static void fill_input(const struct request *request, size_t row, float *input) {
    const struct predictor *predictor = request->predictor;
    const struct encoder *encoder = &predictor->encoder;
    const struct raw_rows *raw = &request->raw;
    const size_t size = shape_size(predictor->model->network.input);
    if (!predictor->model->features.count) {
        if (predictor->front_end)
            front_end_run(predictor->front_end,
                          raw->samples + row * schema_samples(&predictor->model->schema), input);
        else
            predictor->elementwise->from_pixels(raw->pixels + row * size, input, size);
        if (predictor->fused.stride)
            memset(input + size, 0, (row_padded(size) - size) * sizeof *input);
    } else if (request->positions) {
        memcpy(input, request->positions + row * size, size * sizeof *input);
    } else if (request->table) {
        encoder_columns(encoder, request->table, row, input);
    } else {
        encoder_raw(encoder, raw, row, input);
    }
}

static inline const float *head_values(const struct head *head, struct block block, size_t row) {
    return block.work + head->offset * block.spread + row * block.stride;
}

static void write_members(const struct request *request, struct block block, size_t row) {
    const struct model *model = request->predictor->model;
    const size_t outputs = (size_t)schema_outputs(&model->schema);
    const struct head *head = request->predictor->heads;
    for (size_t i = 0; i < (size_t)model->member_count; i++) {
        float *sums = request->results + (i * request->raw.count + block.first + row) * outputs;
        memset(sums, 0, outputs * sizeof *sums);
        for (const struct head *end = head + model->members[i].head_count; head < end; head++)
            for (size_t k = 0; k < outputs; k++)
                sums[k] += head->of_member * head_values(head, block, row)[k];
    }
}

static void write_result(const struct request *request, struct block block, size_t row) {
    const struct predictor *predictor = request->predictor;
    const struct model *model = predictor->model;
    const size_t outputs = (size_t)schema_outputs(&model->schema);
    const struct head *end = predictor->heads + predictor->head_count;
    float *result = request->results + (block.first + row) * outputs;
    for (size_t k = 0; k < outputs; k++) {
        float sum = 0;
        for (const struct head *head = predictor->heads; head < end; head++)
            sum += head->of_model * head_values(head, block, row)[k];
        result[k] = model->scale * sum + model->shift;
    }
    switch (predictor->link) {
    case LINK_SOFTMAX:
        predictor->kernels->softmax(result, outputs);
        break;
    case LINK_CLAMP:
        *result = CLAMP(*result, model->low, model->high);
        break;
    case LINK_EXP:
        *result = CLAMP(*result, -MOST_EXPONENT, MOST_EXPONENT);
        predictor->elementwise->exponentiate(result, 1);
        *result = CLAMP(*result, model->low, model->high);
        break;
    case LINK_SEVERAL:
        for (const struct target_part *part = model->schema.parts;
             part < model->schema.parts + model->schema.target_count;
             result += part_outputs(part++))
            if (part->classes)
                predictor->kernels->softmax(result, (size_t)part->classes);
            else
                *result = CLAMP(part->centre + part->spread * *result, part->low, part->high);
    }
}

static void predict_block(const struct request *request, size_t first, size_t rows, float *work) {
    const struct predictor *predictor = request->predictor;
    const struct model *model = predictor->model;
    const size_t fused = predictor->fused.stride;
    for (size_t row = 0; row < rows; row++)
        fill_input(request, first + row,
                   work + row * (fused ? fused : shape_size(model->network.input)));
    if (fused)
        fused_run(&predictor->fused, work, rows);
    else
        engine_forward(&(struct workspace){&predictor->engine, work, .rows = rows});
    const struct block block = {first, work, fused ? 1 : rows,
                                fused ? fused : (size_t)schema_outputs(&model->schema)};
    for (size_t row = 0; row < rows; row++)
        (request->by_member ? write_members : write_result)(request, block, row);
}

static void predict_task(void *context, size_t index) {
    struct request *request = context;
    const struct predictor *predictor = request->predictor;
    if (request->run && run_cancelled(request->run))
        return;
    _Alignas(64) float stack[STACK_FLOATS];
    const size_t first = index * predictor->block_rows;
    const size_t rows = MIN(predictor->block_rows, request->raw.count - first);
    const bool small = predictor->fused.stride && rows * predictor->fused.stride <= STACK_FLOATS;
    float *work = small ? stack : take_workspace(predictor);
    if (!work) {
        request->out_of_memory = true;
        return;
    }
    predict_block(request, first, rows, work);
    if (!small)
        return_workspace(predictor, work);
    run_advance(request->run, rows);
}

static saep_status serve(struct request *request, saep_error *error) {
    const size_t rows = request->raw.count, block_rows = request->predictor->block_rows;
    run_each(request->run, rows == 1 ? 1 : (rows + block_rows - 1) / block_rows, predict_task,
             request);
    return request->out_of_memory ? FAIL_MEMORY(error) : run_check(request->run, error);
}

static saep_status serve_dataset(struct request *request, const struct dataset *dataset,
                                 saep_error *error) {
    request->raw = (struct raw_rows){
        .count = dataset->rows, .pixels = dataset->pixels, .samples = dataset->samples};
    request->table = dataset;
    const struct schema *schema = &request->predictor->model->schema;
    if (dataset->rows && (schema_is_table(schema) ? !dataset->columns
                          : schema->signal.length ? !dataset->samples
                                                  : !dataset->pixels))
        return FAIL(error, SAEP_BAD_DATA, "the model reads %s, and this data is of another kind",
                    schema_reads(schema));
    return serve(request, error);
}

saep_status predictor_dataset(const struct predictor *predictor, struct run *run,
                              const struct dataset *dataset, float *results, saep_error *error) {
    struct request request = {.predictor = predictor, .run = run, .results = results};
    return serve_dataset(&request, dataset, error);
}

saep_status predictor_members(const struct predictor *predictor, struct run *run,
                              const struct dataset *dataset, float *outputs, saep_error *error) {
    struct request request = {
        .predictor = predictor, .run = run, .by_member = true, .results = outputs};
    return serve_dataset(&request, dataset, error);
}

saep_status predictor_raw(const struct predictor *predictor, struct run *run,
                          const struct raw_rows *rows, float *results, saep_error *error) {
    struct request request = {predictor, run, *rows, .results = results};
    return serve(&request, error);
}

void predictor_encode(const struct predictor *predictor, const struct dataset *dataset, size_t row,
                      float *positions) {
    encoder_columns(&predictor->encoder, dataset, row, positions);
}

saep_status predictor_positions(const struct predictor *predictor, const float *positions,
                                size_t rows, float *results, saep_error *error) {
    struct request request = {predictor, .raw.count = rows, .positions = positions,
                              .results = results};
    return serve(&request, error);
}
