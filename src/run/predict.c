/* Predicting a saep_data's rows and passing them on in batches. */
#include "base/memory.h"
#include "export/integer/integer.h"
#include "predict/reasons.h"
#include "run/commands.h"
#include "run/delivery.h"
#include "run/source.h"
#include "run/usage.h"

#include <math.h>

enum { BATCH_VALUES = 1 << 18 }; /* of positions or effects, where those are needed */

struct prediction {
    const saep_model *model;
    struct run *run;
    struct delivery delivery;
    double coverage; /* or 0 */
    bool reasons;
    struct explainer explainer; /* of a table's */
    struct program program;     /* without any code unless integers are asked for */
};

/* The kept columns' names, then their cells row by row, then room to spell numbers in. */
static const char **spell_kept(const struct block *block) {
    const size_t columns = block->kept_count, cells = columns * block->dataset.rows;
    const char **texts = memory_zeroed(columns + cells, sizeof(char *) + SPELLING_SIZE);
    if (!texts)
        return NULL;
    char *spare = (char *)(texts + columns + cells);
    for (size_t column = 0; column < columns; column++)
        texts[column] = block->kept[column]->name;
    for (size_t cell = 0; cell < cells; cell++)
        texts[columns + cell] =
            column_text(block->kept[cell % columns], cell / columns, spare + cell * SPELLING_SIZE);
    return texts;
}

static void find_ranges(const struct prediction *work, const struct explanation *rows,
                        double *ranges) {
    const struct model *model = work->model->model;
    const saep_layout *layout = &work->model->layout;
    for (int target = 0; target < (int)layout->target_count; target++) {
        const saep_target *own = &layout->targets[target];
        double bounds[2];
        range_bounds(&model->ranges[target], work->coverage, bounds);
        for (size_t i = 0; i < 2 * rows->rows; i++) {
            const size_t row = i / 2;
            const float value = rows->results[row * layout->output_count + own->first_output];
            double *end = ranges + 2 * (row * layout->target_count + (size_t)target) + i % 2;
            *end = NAN;
            if (own->classes || isnan(value))
                continue;
            const double spread = range_spread(
                &model->ranges[target], &model->features,
                rows->positions + row * (size_t)model->features.count, value, bounds[i % 2] > 0);
            *end = model->schema.conversion.origin + CLAMP(value + bounds[i % 2] * spread,
                                                           model_limit(model, target, false),
                                                           model_limit(model, target, true));
        }
    }
}

/* The batch's rows, which begin at the data set's row `first`. */
static saep_status deliver_part(struct prediction *work, const struct dataset *dataset,
                                size_t first, saep_batch batch, float *outputs, saep_error *error) {
    const struct model *model = work->model->model;
    const bool reasons = work->reasons, ranged = work->coverage > 0;
    const size_t answers = batch.rows * work->model->layout.target_count;
    const size_t features = reasons || ranged ? (size_t)model->features.count : 0;
    OWNED float *positions = NEW(float, (batch.rows * features));
    OWNED double *ranges = NEW(double, ranged ? 2 * answers : 0);
    OWNED double *baselines = NEW(double, reasons ? answers : 0);
    OWNED double *effects = NEW(double, reasons ? answers * model->schema.input_count : 0);
    if (!positions || !ranges || !baselines || !effects)
        return FAIL_MEMORY(error);
    for (size_t row = 0; features && row < batch.rows; row++)
        predictor_encode(work->model->predictor, dataset, first + row, positions + row * features);
    const struct explanation rows = {positions, outputs, batch.rows, baselines, effects};
    if (ranged)
        find_ranges(work, &rows, ranges);
    if (reasons)
        TRY(features ? explain_rows(&work->explainer, work->run, &rows, error)
                     : explain_signals(model, work->run,
                                       dataset->samples + first * schema_samples(&model->schema),
                                       &rows, error));
    for (size_t i = 0; reasons && i < answers; i++)
        baselines[i] += model->schema.conversion.origin;
    batch.ranges = ranged ? ranges : NULL;
    batch.baselines = reasons ? baselines : NULL;
    batch.effects = reasons ? effects : NULL;
    return deliver(&work->delivery, batch, outputs, NULL, error);
}

static saep_status predict_block(struct prediction *work, const struct block *block,
                                 saep_error *error) {
    const saep_layout *layout = &work->model->layout;
    const size_t rows = block->dataset.rows, width = layout->output_count;
    OWNED float *outputs = NEW(float, (rows * width));
    OWNED const char **texts = spell_kept(block);
    if (!outputs || !texts)
        return FAIL_MEMORY(error);
    if (rows > 0)
        TRY(work->program.codes ? program_dataset(&work->program, work->model->model, work->run,
                                                  &block->dataset, outputs, error)
                                : predictor_dataset(work->model->predictor, work->run,
                                                    &block->dataset, outputs, error));
    for (size_t i = 0; block->unreadable && i < rows * width; i++)
        outputs[i] = block->unreadable[i / width] ? NAN : outputs[i];
    const size_t most = work->reasons || work->coverage > 0
                            ? 1 + BATCH_VALUES / (layout->target_count * layout->input_count)
                            : rows;
    size_t first = 0;
    do {
        const saep_batch batch = {.rows = MIN(most, rows - first),
                                  .column_count = block->kept_count,
                                  .column_names = texts,
                                  .cells = texts + (1 + first) * block->kept_count};
        TRY(deliver_part(work, &block->dataset, first, batch, outputs + first * width, error));
    } while ((first += most) < rows);
    return SAEP_OK;
}

static saep_status predict_path(struct prediction *work, const char *path,
                                const struct read_settings *settings, saep_error *error) {
    SCOPED_HANDLE(block_reader_close) struct block_reader *reader;
    TRY(block_reader_open(path, settings, work->run, &reader, error));
    run_stage(work->run, "predicting", 0, 1, 0);
    const struct block *block;
    do {
        TRY(block_reader_next(reader, &block, error));
        if (block->dataset.rows > 0 || work->delivery.rows == 0)
            TRY(predict_block(work, block, error));
        TRY(run_check(work->run, error));
    } while (block->dataset.rows > 0);
    return SAEP_OK;
}

static saep_status predict_memory(struct prediction *work, const saep_data *data,
                                  const struct read_settings *settings, saep_error *error) {
    if (settings->roles.keep_columns)
        return FAIL(error, SAEP_BAD_USAGE, "--keep-columns applies to data in a file");
    SCOPED_HANDLE(loaded_free) struct loaded_data *loaded;
    TRY(data_read_for(data, settings, FOR_PREDICTION, work->run, &loaded, error));
    const struct block block = {.dataset = *loaded_dataset(loaded)};
    run_stage(work->run, "predicting", 0, 1, block.dataset.rows);
    return predict_block(work, &block, error);
}

static void prediction_free(struct prediction *work) {
    program_free(&work->program);
    explainer_free(&work->explainer);
}

static saep_status prepare_reasons(struct prediction *work, saep_error *error) {
    const struct model *model = work->model->model;
    work->reasons = true;
    if (model->schema.signal.length && model->schema.task == TASK_ANOMALY)
        return SAEP_OK;
    if (!model->features.count)
        return FAIL(
            error, SAEP_BAD_USAGE,
            "--reasons names a table's columns or a detector's channels, but this model reads %s",
            schema_reads(&model->schema));
    if (!model->summary)
        run_say(work->run, SAEP_EVENT_NOTE,
                "the model has no summary of its inputs, so the baseline's rows are spread evenly "
                "over its knots and levels");
    return explainer_create(model, work->model->predictor, &work->explainer, error);
}

saep_status predict_data(const saep_model *model, const saep_data *data,
                         const saep_options *options, saep_batch_receiver receiver, void *user,
                         saep_error *error) {
    struct read_settings settings;
    TRY(options_read_settings(options, &model->model->schema, &settings, error));
    /* Options that a fit was given say nothing here about answers. */
    settings.labels = NULL;
    settings.roles = (struct roles){.keep_columns = option_text(options, "keep-columns"),
                                    .date_order = settings.roles.date_order};
    SCOPED_HANDLE(run_end) struct run *run = NULL;
    TRY(options_start_run(options, NULL, &run, error));
    SCOPED(prediction_free)
    struct prediction work = {
        model, run, .delivery = {&model->model->schema, .receiver = receiver, .user = user}};
    TRY(usage_rule(model->model, options, &work.delivery.rule, error));
    TRY(usage_coverage(model->model, options, run, &work.coverage, error));
    if (option_is_on(options, "integer"))
        TRY(program_compile(model->model, &work.program, error));
    if (option_was_set(options, "reasons"))
        TRY(prepare_reasons(&work, error));
    return data->path ? predict_path(&work, data->path, &settings, error)
                      : predict_memory(&work, data, &settings, error);
}
