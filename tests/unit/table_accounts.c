#include "table_accounts.h"

#include "base/memory.h"
#include "data/cells/dates.h"
#include "io/tables/reader.h"
#include "scratch.h"

#include <math.h>
#include <stdio.h>

struct session {
    struct buffer values, said;
    struct run *run;
    saep_error error;
    struct raw raw;
    struct schema schema;
    struct dataset dataset;
};

static const struct read_settings usual = {.roles.target = "y"};

static void require(bool promise) {
    if (!promise)
        abort();
}

static int listen(const saep_event *event, void *user) {
    if (event->kind != SAEP_EVENT_PROGRESS)
        buffer_print(user, "%s: %s\n", event->kind == SAEP_EVENT_NOTE ? "note" : "warning",
                     event->text);
    return 0;
}

static void begin(struct session *session) {
    *session = (struct session){0};
    const struct run_settings settings = {.threads = 2, .observer = listen, .user = &session->said};
    require(run_start(&settings, &session->run, NULL) == SAEP_OK);
}

static void tell_number(struct buffer *text, float value, struct conversion conversion) {
    buffer_print(text, " %.*g", conversion.origin != 0 ? 14 : 7, value + conversion.origin);
}

static void tell_value(struct buffer *text, const struct input *input, float value) {
    char spare[SPELLING_SIZE];
    if (isnan(value))
        buffer_text(text, " -");
    else if (input->kind == INPUT_CATEGORY)
        buffer_print(text, " %s", input->levels[(size_t)value]);
    else if (input->kind == INPUT_DATE)
        buffer_print(text, " %s", date_spell(value + input->conversion.origin, spare));
    else
        tell_number(text, value, input->conversion);
}

static void tell_dataset(struct buffer *text, const struct schema *schema,
                         const struct dataset *dataset) {
    for (size_t i = 0; i < schema->input_count; i++) {
        const struct input *input = &schema->inputs[i];
        buffer_print(text, "%s: %s", input->name, kind_traits(input->kind)->name);
        for (size_t row = 0; row < dataset->rows; row++)
            if (input->kind == INPUT_TEXT || input->kind == INPUT_SPARSE)
                buffer_print(text, " [%s]", dataset_text(dataset, (int)i, row));
            else
                tell_value(text, input, cell_value(input, dataset->columns[i][row]));
        buffer_text(text, "\n");
    }
    const struct targets *targets = &dataset->targets;
    if (!targets->rows)
        return;
    buffer_print(text, "%s: %s", schema->target ? schema->target : "labels",
                 targets->classes ? "classes" : "values");
    for (size_t row = 0; row < dataset->rows; row++) {
        if (targets->classes)
            buffer_print(text, " %s",
                         targets->labels[row] < 0 ? "?" : schema->classes[targets->labels[row]]);
        else
            tell_number(text, targets->values[row], schema->conversion);
        if (targets->weights)
            buffer_print(text, "*%g", targets->weights[row]);
        if (dataset->groups)
            buffer_print(text, "#%u", dataset->groups[row]);
        if (dataset->times)
            buffer_print(text, "@%.12g", dataset->times[row]);
    }
    buffer_text(text, "\n");
}

static const struct account *end(struct session *session, saep_status status) {
    static struct account accounts[2];
    static int turn;
    struct account *account = &accounts[turn ^= 1];
    if (status != SAEP_OK) {
        session->values.length = session->said.length = 0;
        buffer_print(&session->said, "error %d: %s", status, session->error.message);
    } else if (session->dataset.rows) {
        tell_dataset(&session->values, &session->schema, &session->dataset);
    }
    buffer_text(&session->values, "");
    buffer_text(&session->said, "");
    (void)snprintf(account->values, sizeof account->values, "%s", session->values.bytes);
    (void)snprintf(account->said, sizeof account->said, "%s", session->said.bytes);
    run_end(session->run);
    dataset_free(&session->dataset);
    schema_free(&session->schema);
    raw_free(&session->raw);
    buffer_free(&session->values);
    buffer_free(&session->said);
    return account;
}

static saep_status fit(struct session *session, const char *path,
                       const struct read_settings *settings) {
    TRY(load_path(path, settings, session->run, &session->raw, NULL, &session->error));
    return raw_infer(&session->raw, &settings->roles, session->run, &session->schema,
                     &session->dataset, &session->error);
}

const struct account *account_of_file(const char *path, const struct read_settings *settings) {
    struct session session;
    begin(&session);
    return end(&session, fit(&session, path, settings ? settings : &usual));
}

const struct account *account_of_text(const char *text, const struct read_settings *settings) {
    return account_of_file(scratch_text("table.csv", text), settings);
}

const struct account *account_of_raw(const struct raw *raw, const struct roles *roles) {
    struct session session;
    begin(&session);
    return end(&session, raw_infer(raw, roles ? roles : &usual.roles, session.run, &session.schema,
                                   &session.dataset, &session.error));
}

static void begin_with_schema(struct session *session, const char *training) {
    begin(session);
    require(fit(session, scratch_text("training.csv", training), &usual) == SAEP_OK);
    dataset_free(&session->dataset);
    raw_free(&session->raw);
    session->said.length = 0;
}

const struct account *account_of_prediction(const char *training, const char *text,
                                            const struct read_settings *settings) {
    struct session session;
    begin_with_schema(&session, training);
    struct read_settings own = settings ? *settings : (struct read_settings){0};
    own.schema = &session.schema;
    struct block_reader *reader;
    const struct block *block;
    saep_status status = block_reader_open(scratch_text("new.csv", text), &own, session.run,
                                           &reader, &session.error);
    while (status == SAEP_OK &&
           (status = block_reader_next(reader, &block, &session.error)) == SAEP_OK &&
           block->dataset.rows) {
        char spare[SPELLING_SIZE];
        for (size_t i = 0; i < block->kept_count; i++)
            for (size_t row = 0; row < block->dataset.rows; row++)
                buffer_print(&session.values, "[%s]", column_text(block->kept[i], row, spare));
        tell_dataset(&session.values, &session.schema, &block->dataset);
    }
    block_reader_close(reader);
    return end(&session, status);
}

const struct account *account_of_evaluation(const char *training, const char *text,
                                            enum purpose purpose) {
    struct session session;
    begin_with_schema(&session, training);
    saep_status status =
        load_path(scratch_text("new.csv", text), &(struct read_settings){.schema = &session.schema},
                  session.run, NULL, &session.raw, &session.error);
    if (status == SAEP_OK)
        status = raw_encode(&session.raw, &session.schema, NULL, purpose, session.run,
                            &session.dataset, &session.error);
    return end(&session, status);
}

static bool is_utf8(const char *text) {
    return utf8_valid_length(span_of(text)) == strlen(text);
}

static void check_promises(const struct schema *schema, const struct dataset *dataset) {
    for (size_t i = 0; i < schema->input_count; i++) {
        const struct input *input = &schema->inputs[i];
        require(is_utf8(input->name));
        for (size_t level = 0; level < input->level_count; level++)
            require(is_utf8(input->levels[level]) &&
                    input_find_level(input, input->levels[level]) == (long)level);
        for (size_t row = 0; row < dataset->rows; row++) {
            const float value = dataset->columns[i][row];
            require(!isinf(value));
            require(input_passing(input) != PASSED_AS_TEXT ||
                    (!(value < 0 || value >= (float)dataset->texts[i].count) &&
                     is_utf8(dataset_text(dataset, (int)i, row))));
        }
    }
    for (size_t row = 0; row < dataset->rows; row++)
        require(schema->class_count ? dataset->targets.labels[row] >= 0 &&
                                          dataset->targets.labels[row] < schema->class_count
                                    : isfinite(dataset->targets.values[row]));
}

static saep_status read_bytes(const void *bytes, size_t length, struct table_reader *reader) {
    saep_error error;
    TRY(stream_open_memory(bytes, length, &reader->stream, &error));
    TRY(table_reader_open(reader, &error));
    return table_reader_finish(reader, &error);
}

void exercise_table(const void *bytes, size_t length) {
    struct schema schema = {0};
    struct read_settings settings = {.roles.target = "last"};
    /* The second time round, the same bytes are read for the model that the first time gave. */
    for (int pass = 0; pass < 2 && (!pass || schema.input_count); pass++) {
        struct table_reader reader = {.settings = &settings};
        const struct raw raw = {.table = &reader.table};
        struct dataset dataset = {0};
        saep_error error;
        if (read_bytes(bytes, length, &reader) == SAEP_OK &&
            (pass ? raw_encode(&raw, &schema, NULL, FOR_TRAINING, NULL, &dataset, &error)
                  : raw_infer(&raw, &settings.roles, NULL, &schema, &dataset, &error)) == SAEP_OK)
            check_promises(&schema, &dataset);
        dataset_free(&dataset);
        table_reader_close(&reader);
        settings.schema = &schema;
        settings.roles.keep_columns = "1";
    }
    schema_free(&schema);
}
