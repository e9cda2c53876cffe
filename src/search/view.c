#include "search/view.h"

#include "base/memory.h"
#include "base/random.h"
#include "data/signals/front_end.h"
#include "kernels/isa.h"

static uint64_t hash_array(uint64_t key, const void *items, size_t bytes) {
    return hash_bytes(key, items, items ? bytes : 0);
}

void examples_seal(struct examples *examples) {
    const size_t size = shape_size(examples->shape), cells = examples->rows * size;
    const struct targets *targets = &examples->targets;
    /* The plain kernels round differently from the others. */
    uint64_t key = hash_mix(isa_current() == ISA_GENERIC, (uint64_t)targets->classes);
    key = hash_mix(key, targets->task);
    key = hash_array(key, &examples->shape, sizeof examples->shape);
    key = hash_array(key, examples->pixels, cells);
    key = hash_array(key, examples->floats, cells * sizeof(float));
    key = hash_array(key, examples->slots, size * sizeof(int));
    key = hash_array(key, examples->directions, size);
    key = hash_array(key, examples->slot_values, examples->slot_count * sizeof(float));
    key = hash_array(key, examples->slot_shares, examples->slot_count * sizeof(float));
    key = hash_array(key, targets->labels, targets->rows * sizeof(int32_t));
    key = hash_array(key, targets->values, targets->rows * sizeof(float));
    key = hash_array(key, &targets->quantile, sizeof targets->quantile);
    key = hash_array(key, targets->parts, (size_t)targets->part_count * sizeof *targets->parts);
    key = hash_array(key, targets->answers,
                     targets->rows * (size_t)targets->part_count * sizeof(float));
    key = hash_array(key, targets->soft,
                     targets->rows * (size_t)targets_outputs(targets) * sizeof(float));
    examples->key = hash_array(key, targets->weights, targets->rows * sizeof(float));
}

saep_status encoded_create(struct run *run, const struct encoding_source *source,
                           struct encoded *encoded, saep_error *error) {
    const struct dataset *dataset = source->dataset;
    const struct encoding *encoding = &encoded->encoding;
    struct examples *examples = &encoded->examples;
    *examples = (struct examples){.rows = dataset->rows,
                                  .shape = schema_input_shape(source->schema),
                                  .pixels = dataset->pixels,
                                  .targets = dataset->targets};
    if (dataset->samples) {
        if (!(examples->floats = encoded->signals =
                  NEW_FLOATS(dataset->rows * shape_size(examples->shape))))
            return FAIL_MEMORY(error);
        front_end_rows(run, source->schema, dataset->samples, dataset->rows, encoded->signals);
        TRY(run_check(run, error));
    } else if (!dataset->pixels) {
        TRY(encoding_create(run, source, &encoded->encoding, error));
        if (encoding->features.count == 0)
            return FAIL(error, SAEP_BAD_DATA, "there is no column to learn from");
        examples->shape = (struct shape){1, 1, encoding->features.count};
        examples->floats = encoding->positions;
        examples->slots = encoding->slots;
        examples->directions = encoding->directions;
        examples->slot_values = encoding->slot_values;
        examples->slot_shares = encoding->slot_shares;
        examples->slot_count = encoding->slot_count;
    }
    examples_seal(examples);
    return SAEP_OK;
}

void encoded_free(struct encoded *encoded) {
    encoding_free(&encoded->encoding);
    free(encoded->signals);
    schema_free(&encoded->own_schema);
    dataset_free(&encoded->own_dataset);
    *encoded = (struct encoded){0};
}

saep_status view_start(struct encoding_plan plan, int split_count, struct view *view,
                       saep_error *error) {
    *view = (struct view){plan, .own = NEW(struct encoded, (size_t)split_count)};
    view->split_count = view->own ? split_count : 0;
    return view->own ? SAEP_OK : FAIL_MEMORY(error);
}

saep_status view_create(struct run *run, const struct view_source *source,
                        struct encoding_plan plan, struct view *view, saep_error *error) {
    TRY(view_start(plan, source->split_count, view, error));
    const struct statistics *statistics = source->statistics;
    struct encoding_source own = {source->schema, &statistics->dataset, source->train, plan,
                                  .statistics = &statistics->features};
    TRY(encoded_create(run, &own, &view->whole, error));
    /* Signals are few, and a threshold is for one detector: both are better served by one network
     * of all rows than by the folds'. Neither's encoding looks at a label. */
    view->shared = !statistics->dataset.samples && source->schema->task != TASK_ANOMALY;
    for (int i = 0, count = view->shared ? source->split_count : 0; i < count; i++) {
        const bool apart = plan.evidence || i >= source->first_forward;
        statistics++;
        if (source->splits[i].train.count == source->train.count ||
            (!apart && !statistics->features.count))
            continue;
        view->shared &= i > 0 || !apart;
        own = (struct encoding_source){source->schema,
                                       &statistics->dataset,
                                       source->splits[i].train,
                                       plan,
                                       apart ? NULL : &view->whole.encoding.features,
                                       &statistics->features};
        own.plan.evidence =
            plan.evidence ? plan.evidence + (size_t)(i + 1) * source->schema->input_count : NULL;
        TRY(encoded_create(run, &own, &view->own[i], error));
    }
    return SAEP_OK;
}

void view_free(struct view *view) {
    for (int i = 0; i < view->split_count; i++)
        encoded_free(&view->own[i]);
    free(view->own);
    encoded_free(&view->whole);
}
