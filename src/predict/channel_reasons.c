/* A detector of signals reads each channel's statistics, which are 0 where they are typical. So a
 * channel's effect is what its own add to the score: once first to last, and once last to first. */
#include "base/memory.h"
#include "data/signals/front_end.h"
#include "model/subset.h"
#include "net/engine.h"
#include "net/signal_features.h"
#include "predict/reasons.h"

struct explaining {
    const struct model *model;
    struct engine engine;
    struct front_end front_end;
    const float *samples;
    const struct explanation *explanation;
    struct run *run;
    atomic_bool out_of_memory;
};

static size_t channel_of(const struct model *model, const struct layer *layer, size_t unit) {
    return quantile_of_word(layer->words[unit]).channel % model->schema.input_count;
}

/* With only the channels from `first` to `end` as they are. `kept` has each layer of statistics,
 * and is filled if `fresh`. */
static double score(const struct explaining *work, float *memory, float *kept, bool fresh,
                    size_t first, size_t end) {
    const struct model *model = work->model;
    const struct workspace workspace = {&work->engine, memory, .rows = 1};
    double sum = 0;
    for (int i = 0; i < model->network.layer_count; i++) {
        const struct pass pass = engine_pass(&workspace, i);
        const bool statistics = pass.layer->kind == LAYER_QUANTILES;
        if (fresh || !(statistics || pass.layer->kind == LAYER_SPECTRUM))
            layer_type(pass.layer)->forward(&pass);
        for (size_t unit = 0; statistics && unit < (size_t)pass.layer->units; unit++, kept++) {
            *kept = fresh ? pass.output[unit] : *kept;
            pass.output[unit] =
                channel_of(model, pass.layer, unit) - first < end - first ? *kept : 0;
        }
        sum += (double)model_layer_share(model, i) * *pass.output;
    }
    return model->scale * sum + model->shift;
}

static void explain_signal(void *context, size_t row) {
    struct explaining *work = context;
    const size_t channels = work->model->schema.input_count;
    OWNED float *memory = NEW_FLOATS(work->engine.floats),
                *kept = NEW(float, network_parameters(&work->model->network));
    if (!memory || !kept)
        work->out_of_memory = true;
    if (!memory || !kept || run_cancelled(work->run))
        return;
    front_end_run(&work->front_end, work->samples + row * schema_samples(&work->model->schema),
                  memory);
    double ahead = score(work, memory, kept, true, 0, 0),
           behind = score(work, memory, kept, false, 0, channels);
    work->explanation->baselines[row] = ahead;
    for (size_t k = 0; k < channels; k++) {
        const double with = score(work, memory, kept, false, 0, k + 1),
                     without = score(work, memory, kept, false, k + 1, channels);
        work->explanation->effects[row * channels + k] = (with - ahead + behind - without) / 2;
        ahead = with;
        behind = without;
    }
}

saep_status explain_signals(const struct model *model, struct run *run, const float *samples,
                            const struct explanation *explanation, saep_error *error) {
    struct explaining work = {model, .samples = samples, .explanation = explanation, .run = run};
    front_end_create(&model->schema, &work.front_end);
    const saep_status status = engine_create(&model->network, 0, &work.engine, error);
    if (status == SAEP_OK)
        run_each(run, explanation->rows, explain_signal, &work);
    engine_free(&work.engine);
    TRY(status);
    return work.out_of_memory ? FAIL_MEMORY(error) : run_check(run, error);
}
