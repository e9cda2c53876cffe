/* Reading for prediction: a table a batch at a time, other kinds all at once. */
#include "base/memory.h"
#include "data/table/encode.h"
#include "io/kind.h"
#include "io/source.h"

struct block_reader {
    struct read_settings settings;
    struct data_source source;
    struct table_reader rows;
    struct table_encoder encoder;
    struct raw whole;
    struct column files;
    const struct column **kept;
    struct block block;
    bool finished;
};

static saep_status find_kept(struct block_reader *reader, struct name_index *index,
                             saep_error *error) {
    SCOPED(words_free) struct words names;
    TRY(name_index_list(index, reader->settings.roles.keep_columns, &names, error));
    if (!(reader->kept = NEW(const struct column *, names.count)))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < names.count; i++)
        if (!(reader->kept[i] = name_index_choose(index, words_text(&names, i))))
            return name_index_refuse(index, "--keep-columns", words_text(&names, i), SAEP_BAD_USAGE,
                                     error);
    reader->block.kept_count = names.count;
    return SAEP_OK;
}

static saep_status open_table(struct block_reader *reader, saep_error *error) {
    const struct read_settings *settings = &reader->settings;
    TRY(source_open_table(&reader->source, &reader->rows, error));
    SCOPED(name_index_free) struct name_index index;
    TRY(name_index_build(&reader->rows.table, &index, error));
    const saep_status status =
        table_encoder_start(&reader->encoder, &index, settings->schema, &settings->roles, error);
    return error_blame(reader->source.name,
                       status == SAEP_OK ? find_kept(reader, &index, error) : status, error);
}

static saep_status open_whole(struct block_reader *reader, saep_error *error) {
    const struct data_kind *kind = reader->source.kind;
    const char *keep = reader->settings.roles.keep_columns;
    TRY(kind->load(&reader->source, &reader->settings, PART_TO_PREDICT, &reader->whole, error));
    const struct raw_facts facts = raw_facts(&reader->whole);
    reader->block.unreadable = facts.unreadable;
    const size_t beside = facts.beside ? facts.beside->column_count : 0;
    const bool found = beside && strcmp(facts.beside->columns->name, "start") != 0;
    if (is_given(keep) && !found && (!facts.files || strcmp(keep, "file") != 0))
        return FAIL(error, SAEP_BAD_USAGE, "--keep-columns: these %s have no column '%.*s'",
                    kind->name, SHOWN(keep));
    reader->files = (struct column){.name = text_copy("file"), .as_text = true, .verbatim = true};
    reader->kept = NEW(const struct column *, 1 + beside);
    bool added = reader->files.name && reader->kept;
    for (size_t i = 0; added && facts.files && i < facts.rows; i++)
        added = column_add_text(&reader->files, facts.files[i], strlen(facts.files[i]));
    if (!added)
        return FAIL_MEMORY(error);
    if (facts.files)
        reader->kept[reader->block.kept_count++] = &reader->files;
    for (size_t i = 0; i < beside; i++)
        reader->kept[reader->block.kept_count++] = &facts.beside->columns[i];
    return SAEP_OK;
}

saep_status block_reader_open(const char *path, const struct read_settings *settings,
                              struct run *run, struct block_reader **reader, saep_error *error) {
    struct block_reader *opened = NEW(struct block_reader, 1);
    *reader = NULL;
    if (!opened)
        return FAIL_MEMORY(error);
    opened->settings = *settings;
    opened->rows = (struct table_reader){.settings = &opened->settings, .run = run, .test = true};
    saep_status status = source_open(path, settings, run, &opened->source, error);
    if (status == SAEP_OK)
        status = (opened->source.kind == &table_kind ? open_table : open_whole)(opened, error);
    opened->block.kept = opened->kept;
    if (status == SAEP_OK)
        *reader = opened;
    else
        block_reader_close(opened);
    return status;
}

static saep_status next_table_block(struct block_reader *reader, saep_error *error) {
    struct table *table = &reader->rows.table;
    for (size_t i = 0; i < table->column_count; i++)
        column_clear(&table->columns[i]);
    table->rows = 0;
    while (!table->rows && !reader->rows.ended)
        TRY(table_reader_next(&reader->rows, error));
    if (table->rows)
        return table_encoder_fill(&reader->encoder, (struct selection){NULL, table->rows},
                                  reader->rows.run, &reader->block.dataset, error);
    table_encoder_report(&reader->encoder, false, reader->rows.run);
    reader->finished = true;
    return SAEP_OK;
}

saep_status block_reader_next(struct block_reader *reader, const struct block **block,
                              saep_error *error) {
    dataset_free(&reader->block.dataset);
    *block = &reader->block;
    if (reader->finished)
        return SAEP_OK;
    if (reader->source.kind == &table_kind)
        return error_blame(reader->source.name, next_table_block(reader, error), error);
    reader->finished = true;
    return raw_encode(&reader->whole, reader->settings.schema, NULL, FOR_PREDICTION,
                      reader->rows.run, &reader->block.dataset, error);
}

void block_reader_close(struct block_reader *reader) {
    if (!reader)
        return;
    dataset_free(&reader->block.dataset);
    table_encoder_free(&reader->encoder);
    table_reader_close(&reader->rows);
    source_close(&reader->source);
    raw_free(&reader->whole);
    column_free(&reader->files);
    free(reader->kept);
    free(reader);
}
