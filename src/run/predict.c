/* Predicting a saep_data's rows and passing them on in batches. */
#include "base/memory.h"
#include "run/commands.h"
#include "run/source.h"

#include <math.h>

struct delivery {
    const saep_model *model;
    struct run *run;
    saep_batch_receiver receiver;
    void *user;
    size_t rows; /* passed on so far */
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

static saep_status deliver(struct delivery *delivery, const struct block *block,
                           saep_error *error) {
    const size_t rows = block->dataset.rows;
    const size_t width = (size_t)schema_outputs(&delivery->model->model->schema);
    OWNED float *outputs = NEW(float, rows *width);
    const double origin = delivery->model->model->schema.conversion.origin;
    OWNED double *values = origin != 0 ? NEW(double, rows) : NULL;
    OWNED const char **texts = spell_kept(block);
    if (!outputs || !texts || (!values && origin != 0))
        return FAIL_MEMORY(error);
    if (rows > 0)
        TRY(predictor_dataset(delivery->model->predictor, delivery->run, &block->dataset, outputs,
                              error));
    for (size_t i = 0; block->unreadable && i < rows * width; i++)
        outputs[i] = block->unreadable[i / width] ? NAN : outputs[i];
    for (size_t row = 0; values && row < rows; row++)
        outputs[row] = (float)(values[row] = outputs[row] + origin);
    const saep_batch batch = {.first_row = delivery->rows,
                              .rows = rows,
                              .outputs = outputs,
                              .column_count = block->kept_count,
                              .column_names = texts,
                              .cells = texts + block->kept_count,
                              .values = values};
    delivery->rows += rows;
    return delivery->receiver(&batch, delivery->user) ? FAIL(error, SAEP_CANCELLED, "cancelled")
                                                      : SAEP_OK;
}

static saep_status predict_path(struct delivery *delivery, const char *path,
                                const struct read_settings *settings, saep_error *error) {
    SCOPED_HANDLE(block_reader_close) struct block_reader *reader;
    TRY(block_reader_open(path, settings, delivery->run, &reader, error));
    run_stage(delivery->run, "predicting", 0, 1, 0);
    const struct block *block;
    do {
        TRY(block_reader_next(reader, &block, error));
        if (block->dataset.rows > 0 || delivery->rows == 0)
            TRY(deliver(delivery, block, error));
        TRY(run_check(delivery->run, error));
    } while (block->dataset.rows > 0);
    return SAEP_OK;
}

static saep_status predict_memory(struct delivery *delivery, const saep_data *data,
                                  const struct read_settings *settings, saep_error *error) {
    if (settings->roles.keep_columns)
        return FAIL(error, SAEP_BAD_USAGE, "--keep-columns applies to data in a file");
    SCOPED_HANDLE(loaded_free) struct loaded_data *loaded;
    TRY(data_read_for(data, settings, FOR_PREDICTION, delivery->run, &loaded, error));
    const struct block block = {.dataset = *loaded_dataset(loaded)};
    run_stage(delivery->run, "predicting", 0, 1, block.dataset.rows);
    return deliver(delivery, &block, error);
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
    struct delivery delivery = {model, run, receiver, .user = user};
    return data->path ? predict_path(&delivery, data->path, &settings, error)
                      : predict_memory(&delivery, data, &settings, error);
}
