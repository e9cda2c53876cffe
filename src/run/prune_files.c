/* Pruning anyone's ensemble: from tables of predictions and of labels to evidence. */
#include "base/machine.h"
#include "base/memory.h"
#include "base/random.h"
#include "data/table/answers.h"
#include "data/table/names.h"
#include "io/labels.h"
#include "io/tables/predictions.h"
#include "run/idx_labels.h"
#include "run/prune.h"
#include "run/source.h"

#include <math.h>

struct source {
    const saep_data *data;
    struct raw raw; /* of a file, while it is needed */
    struct predictions predictions;
    saep_error failure;
};

/* The selection rows or the test rows. */
struct side {
    struct run *run;
    const struct side *selection; /* of the test rows: whose task and classes they share */
    struct read_settings settings;
    struct source labels, *members;
    size_t count;
    const struct column *answers, *weights;
    struct column made, made_weights; /* where no column holds them as they are */
    struct join join; /* of the first member, whose rows all follow, to the labels */
    struct schema schema;
    struct dataset dataset;
    struct score_terms terms;
    struct base_model *base_models;
    atomic_size_t first_failure;
};

/* ---- Tables ---- */

static saep_status table_of(const struct side *side, struct source *source,
                            const struct table **table, saep_error *error) {
    const saep_data *data = source->data;
    if (!data)
        return FAIL(error, SAEP_BAD_USAGE, "the data is NULL");
    if (data->path && !raw_present(&source->raw)) {
        struct read_settings settings = side->settings;
        if (source != &side->labels)
            settings.roles = (struct roles){0};
        TRY(load_path(data->path, &settings, NULL, &source->raw, NULL, error));
    }
    *table = data->path ? source->raw.table : data->raw.table;
    return *table ? SAEP_OK : FAIL(error, SAEP_BAD_DATA, "it holds pictures, not a table");
}

/* Makes sure that a failure's message names its source. */
static saep_status blame(const struct side *side, const struct source *source, saep_status status,
                         saep_error *error) {
    const char *path = source->data ? source->data->path : NULL;
    if (status == SAEP_OK || !error || (path && strstr(error->message, path)))
        return status;
    if (path)
        error_prefix(error, "%s", path);
    else if (source == &side->labels)
        error_prefix(error, "the %slabels", side->selection ? "test " : "");
    else
        error_prefix(error, "%smember %td", side->selection ? "test " : "", source - side->members);
    return status;
}

/* A member shares a key with the first or, if that goes by the labels' order, with those. */
static saep_status join_member(const struct side *side, const struct table *table,
                               struct join *join, saep_error *error) {
    const struct table *first = side->join.tables[0], *labels = side->join.tables[1];
    if (table == first) {
        *join = (struct join){.key_count = side->join.key_count};
        memcpy(join->keys[1], side->join.keys[0], sizeof join->keys[1]);
        return SAEP_OK;
    }
    *join = (struct join){{first, table},
                          {"the first member", "this one"},
                          .numbers_need_name = !side->join.key_count};
    TRY(join_find(join, error));
    if (!join->key_count && !side->join.key_count && labels) {
        *join = (struct join){
            {labels, table}, {"the labels", "this member"}, .numbers_need_name = true};
        TRY(join_find(join, error));
    }
    if (!join->key_count && side->join.rows)
        return FAIL(error, SAEP_BAD_DATA,
                    "it lacks the column '%.*s', by which the first member is joined to the labels",
                    SHOWN(side->join.keys[0][0]->name));
    char spare[SPELLING_SIZE];
    if (join->missing)
        return FAIL(error, SAEP_BAD_DATA, "it lacks %zu of the keys in %s, such as '%.*s'",
                    join->missing, join->names[0],
                    SHOWN(column_text(join->keys[0][0], join->first_missing, spare)));
    return SAEP_OK;
}

static saep_status open_member(struct side *side, size_t index, struct score_sheet *sheet,
                               saep_error *error) {
    *sheet = (struct score_sheet){0};
    TRY(table_of(side, &side->members[index], &sheet->table, error));
    TRY(join_member(side, sheet->table, &sheet->join, error));
    return score_sheet_open(sheet, side->answers->rows, &side->schema, error);
}

/* ---- The labels ---- */

static saep_status find_named(const struct table *table, const char *option, const char *name,
                              const struct column **column, saep_error *error) {
    if (!is_given(name))
        return SAEP_OK;
    struct name_index index;
    saep_status status = name_index_build(table, &index, error);
    if (status == SAEP_OK)
        *column = name_index_choose(&index, name);
    if (status == SAEP_OK && !*column)
        status = name_index_refuse(&index, option, name, SAEP_BAD_USAGE, error);
    name_index_free(&index);
    return status;
}

static saep_status find_answers(struct side *side, saep_error *error) {
    const struct roles *roles = &side->settings.roles;
    const char *path = side->labels.data->path;
    if (path && !is_given(roles->target) && !is_given(roles->weight_column))
        TRY(idx_labels_read(path, &side->made, error));
    side->answers = &side->made;
    if (side->made.rows)
        return SAEP_OK;
    struct join *join = &side->join;
    TRY(table_of(side, &side->labels, &join->tables[1], error));
    const struct table *table = join->tables[1];
    side->answers = table->labels;
    side->weights = table->weights;
    TRY(find_named(table, "--target", roles->target, &side->answers, error));
    TRY(find_named(table, "--weight-column", roles->weight_column, &side->weights, error));
    join->names[0] = "the first member";
    join->names[1] = "the labels";
    join->excluded = side->answers;
    TRY(join_find(join, error));
    if (!side->answers)
        side->answers = labels_only_column(table, join, side->weights);
    if (!side->answers) {
        side->answers = &side->made;
        return labels_from_one_hot(table, &side->made, error);
    }
    if (!join->rows)
        return SAEP_OK;
    run_say(side->run, join->tables[0]->rows == table->rows ? SAEP_EVENT_NOTE : SAEP_EVENT_WARNING,
            "joined %zu predictions to %zu labels by the column '%.*s'", join->tables[0]->rows,
            table->rows, SHOWN(join->keys[0][0]->name));
    TRY(join_column(join, side->answers, &side->made, error));
    side->answers = &side->made;
    if (side->weights) {
        TRY(join_column(join, side->weights, &side->made_weights, error));
        side->weights = &side->made_weights;
    }
    return SAEP_OK;
}

/* Whether the first row is 0, 1, 2, ...: the header that pandas gives to unnamed columns. */
static bool counts_its_columns(const struct table *table, size_t least) {
    size_t count = 0;
    for (size_t i = 0; table->headless && table->rows > 0 && i < table->column_count; i++)
        if (!column_is_index(table, &table->columns[i]) &&
            cell_number(&table->columns[i], 0) != (double)count++)
            return false;
    return count >= least;
}

/* A first label of 0 is such a header only where the first member's rows say so. */
static saep_status drop_counting_header(struct side *side, const struct table *member,
                                        saep_error *error) {
    const struct table *table = side->labels.raw.table;
    if (!table || side->weights || side->made.rows || !counts_its_columns(table, 1) ||
        !(member->rows + 1 == table->rows ||
          (member->rows == table->rows && counts_its_columns(member, 3))))
        return SAEP_OK;
    for (size_t row = 1; row < table->rows; row++) {
        char spare[SPELLING_SIZE];
        const char *text = column_text(side->answers, row, spare);
        if (!column_add_text(&side->made, text, strlen(text)))
            return FAIL_MEMORY(error);
    }
    side->answers = &side->made;
    run_say(side->run, SAEP_EVENT_NOTE, "%s: its first line, 0, is taken as a header",
            side->labels.data->path);
    return SAEP_OK;
}

static saep_status encode_answers(struct side *side, saep_error *error) {
    struct dataset *dataset = &side->dataset;
    TRY(answers_encode(side->answers, &side->schema, NULL, FOR_EVALUATION, side->run, dataset,
                       &side->terms.rows.kept, error));
    side->terms.rows.count = dataset->rows;
    if (!side->weights)
        return SAEP_OK;
    float *weights = dataset_allocate(dataset, dataset->rows, sizeof *weights);
    if (!weights)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < dataset->rows; i++) {
        weights[i] = (float)cell_number(side->weights, selected(side->terms.rows, i));
        if (!(weights[i] >= 0 && isfinite(weights[i])))
            return FAIL(error, SAEP_BAD_DATA, "the weight of row %zu is not a number of 0 or more",
                        selected(side->terms.rows, i) + 1);
    }
    dataset->targets.weights = weights;
    return SAEP_OK;
}

/* ---- The task and the classes ---- */

static saep_status survey_whole(const struct column *column, struct survey *survey,
                                saep_error *error) {
    TRY(survey_column(column, (struct selection){NULL, column->rows}, survey, error));
    free(survey->counts);
    survey->counts = NULL;
    return SAEP_OK;
}

/* Whole amounts are mostly missed, but narrowly; a wrong vote is no nearer than another row's. */
static bool misses_narrowly(const struct column *labels, const struct score_sheet *sheet) {
    double own = 0, other = 0;
    size_t misses = 0;
    for (size_t row = 0; row < labels->rows; row++) {
        const double label = cell_number(labels, row);
        const size_t far = hash_mix(0, row) % labels->rows;
        const double miss =
            fabs(cell_number(sheet->columns[0], score_sheet_row(sheet, row)) - label);
        const double chance =
            fabs(cell_number(sheet->columns[0], score_sheet_row(sheet, far)) - label);
        if (miss > 0 && !isnan(chance)) {
            misses++;
            own += miss;
            other += chance;
        }
    }
    return misses * 2 > labels->rows && own < 0.75 * other;
}

static saep_status is_regression(const struct side *side, const struct score_sheet *first,
                                 bool *regression, saep_error *error) {
    const struct roles *roles = &side->settings.roles;
    *regression = side->selection     ? !side->selection->schema.class_count
                  : roles->task_given ? roles->task == TASK_REGRESSION
                                      : side->labels.data->has_values;
    if (side->selection || roles->task_given || *regression || side->terms.scores_given ||
        side->answers->categorical)
        return SAEP_OK;
    struct survey labels, predictions;
    TRY(survey_whole(side->answers, &labels, error));
    TRY(survey_whole(first->columns[0], &predictions, error));
    const bool amounts = labels.fractions || labels.distinct_numbers > 2;
    *regression =
        first->count == 1 && survey_is_numeric(&labels) && amounts &&
        (labels.fractions || predictions.fractions ||
         (labels.distinct_numbers > FEW_NUMBERS && misses_narrowly(side->answers, first)));
    return SAEP_OK;
}

static saep_status add_name(struct column *names, const char *name, saep_error *error) {
    return column_add_text(names, name, strlen(name)) ? SAEP_OK : FAIL_MEMORY(error);
}

/* Adds each distinct text of the column. */
static saep_status add_names(struct column *names, const struct column *column, saep_error *error) {
    struct column spare = {0};
    saep_status status = column_as_words(&column, &spare, error);
    for (size_t word = 0; status == SAEP_OK && word < column->words.count; word++)
        status = add_name(names, words_text(&column->words, word), error);
    column_free(&spare);
    return status;
}

static saep_status sort_classes(struct side *side, const struct column *names, saep_error *error) {
    const struct roles roles = {.task_given = true, .task = TASK_MULTICLASS};
    schema_free(&side->schema);
    side->schema = (struct schema){0};
    return answers_infer(names, &roles, NULL, &side->schema, error);
}

/* Labels that count from 0 may lack some of the columns' numbers. */
static saep_status add_column_numbers(const struct schema *schema, size_t count,
                                      struct column *names, saep_error *error) {
    for (int i = 0; i < schema->class_count; i++) {
        double number;
        if (!number_parse(span_of(schema->classes[i]), false, &number) || number != floor(number) ||
            number < 0 || number >= (double)count)
            return SAEP_OK;
    }
    for (size_t i = 0; i < count; i++)
        if (!column_add_number(names, (double)i))
            return FAIL_MEMORY(error);
    return SAEP_OK;
}

/* Adds the classes that a member has and the labels lack. `*votes`: others may have more. */
static saep_status add_members_classes(struct side *side, size_t index, struct column *names,
                                       bool *votes, saep_error *error) {
    struct score_sheet sheet;
    struct matcher classes = {0};
    saep_status status = open_member(side, index, &sheet, error);
    if (status == SAEP_OK)
        status = score_sheet_holds_votes(&sheet, &side->terms, votes, error);
    if (status == SAEP_OK &&
        !matcher_add_all(&classes, side->schema.classes, (size_t)side->schema.class_count))
        status = FAIL_MEMORY(error);
    if (status == SAEP_OK && *votes &&
        score_sheet_names_classes(&sheet, &classes, side->schema.class_count))
        status = add_names(names, sheet.columns[0], error);
    for (size_t i = 0; status == SAEP_OK && sheet.names && i < sheet.count; i++)
        status = add_name(names, sheet.names[i], error);
    if (status == SAEP_OK && !sheet.names && sheet.count > (size_t)side->schema.class_count)
        status = add_column_numbers(&side->schema, sheet.count, names, error);
    matcher_free(&classes);
    score_sheet_close(&sheet);
    return blame(side, &side->members[index], status, error);
}

static saep_status find_classes(struct side *side, struct column *names, saep_error *error) {
    for (int i = 0; side->selection && i < side->selection->schema.class_count; i++)
        TRY(add_name(names, side->selection->schema.classes[i], error));
    TRY(add_names(names, side->answers, error));
    TRY(blame(side, &side->labels, sort_classes(side, names, error), error));
    const int labelled = side->schema.class_count;
    bool votes = true;
    for (size_t i = 0; votes && i < side->count; i++) {
        TRY(run_check(side->run, error));
        TRY(add_members_classes(side, i, names, &votes, error));
    }
    TRY(blame(side, side->members, sort_classes(side, names, error), error));
    if (side->schema.class_count > labelled)
        run_say(side->run, SAEP_EVENT_WARNING,
                "the members predict %d classes, of which the labels have only %d",
                side->schema.class_count, labelled);
    return SAEP_OK;
}

static saep_status find_task(struct side *side, saep_error *error) {
    TRY(drop_counting_header(side, side->join.tables[0], error));
    struct score_sheet sheet;
    bool regression = false;
    saep_status status = blame(side, side->members, open_member(side, 0, &sheet, error), error);
    if (status == SAEP_OK)
        status = is_regression(side, &sheet, &regression, error);
    score_sheet_close(&sheet);
    side->schema.task = TASK_REGRESSION;
    struct column names = {.as_text = true, .verbatim = true};
    if (status == SAEP_OK && !regression)
        status = find_classes(side, &names, error);
    column_free(&names);
    return status;
}

/* ---- The members ---- */

static void read_member(void *context, size_t index) {
    struct side *side = context;
    struct source *member = &side->members[index];
    if (index > side->first_failure || run_cancelled(side->run))
        return;
    struct score_sheet sheet;
    saep_status status = open_member(side, index, &sheet, &member->failure);
    if (status == SAEP_OK)
        status = score_sheet_read(&sheet, &side->terms, &member->predictions, &member->failure);
    score_sheet_close(&sheet);
    if (index) /* the others are joined to the first */
        raw_free(&member->raw);
    member->failure.status = status;
    if (status != SAEP_OK && index < side->first_failure)
        side->first_failure = index; /* a race only costs reading: the earliest is reported */
    run_advance(side->run, 1);
}

/* Votes are probabilities too, but neither can be averaged with logits. */
static saep_status settle_kind(struct side *side, saep_error *error) {
    const struct side *first = side->selection ? side->selection : side;
    enum score_kind *kind = &side->terms.scores;
    const bool logits = first->members[0].predictions.kind == SCORES_LOGITS;
    *kind = side->selection ? first->terms.scores : logits ? SCORES_LOGITS : SCORES_LABELS;
    for (size_t i = 0; i < side->count; i++) {
        const enum score_kind own = side->members[i].predictions.kind;
        *kind = own == SCORES_PROBABILITIES ? own : *kind;
        if ((own == SCORES_LOGITS) != logits)
            return blame(side, &side->members[i],
                         FAIL(error, SAEP_BAD_DATA,
                              "it holds %s, but the first member holds %s; convert one, or give "
                              "--scores to read them all alike",
                              score_kind_name(own),
                              score_kind_name(first->members[0].predictions.kind)),
                         error);
    }
    return SAEP_OK;
}

static saep_status check_memory(struct side *side, saep_error *error) {
    struct score_sheet sheet;
    bool votes = false;
    saep_status status = open_member(side, 0, &sheet, error);
    if (status == SAEP_OK)
        status = score_sheet_holds_votes(&sheet, &side->terms, &votes, error);
    score_sheet_close(&sheet);
    TRY(blame(side, side->members, status, error));
    const double width = schema_outputs(&side->schema), count = (double)side->count;
    const double bytes =
        (double)side->dataset.rows * (sizeof(float) * ((votes ? 1 : width) * count + 2 * width));
    if (bytes <= (double)machine_memory())
        return SAEP_OK;
    return FAIL(error, SAEP_OVER_LIMIT,
                "the predictions need %.0f MB, and there are %zu MB of memory; prune on fewer rows",
                bytes / (1 << 20), machine_memory() >> 20);
}

static saep_status read_members(struct side *side, saep_error *error) {
    TRY(check_memory(side, error));
    side->first_failure = side->count;
    run_stage(side->run, "reading predictions", 0, 1, side->count);
    run_each(side->run, side->count, read_member, side);
    TRY(run_check(side->run, error));
    for (size_t i = 0; i < side->count; i++) {
        struct source *member = &side->members[i];
        if (member->failure.status != SAEP_OK)
            return blame(side, member,
                         FAIL(error, member->failure.status, "%s", member->failure.message), error);
        side->base_models[i] = (struct base_model){.outputs = member->predictions.outputs,
                                                   .votes = member->predictions.votes};
    }
    TRY(settle_kind(side, error));
    const struct schema *schema = &side->schema;
    run_say(side->run, SAEP_EVENT_NOTE, "read %zu member%s: %s on %zu %srow%s", side->count,
            plural(side->count),
            schema->class_count ? score_kind_name(side->terms.scores) : "values",
            side->dataset.rows, side->selection ? "test " : "", plural(side->dataset.rows));
    return SAEP_OK;
}

static saep_status side_read(struct side *side, const saep_data *const *members,
                             const saep_options *options, saep_error *error) {
    side->members = NEW(struct source, side->count);
    side->base_models = NEW(struct base_model, side->count);
    if (!side->members || !side->base_models)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < side->count; i++)
        side->members[i].data = members[i];
    TRY(options_read_settings(options, NULL, &side->settings, error));
    side->settings.labels = NULL;
    side->settings.drop_unlabelled = false;
    side->settings.every_row = true;
    side->terms = (struct score_terms){.schema = &side->schema,
                                       .scores_given = option_was_set(options, "scores"),
                                       .scores = (enum score_kind)option_number(options, "scores")};
    TRY(blame(side, side->members, table_of(side, side->members, &side->join.tables[0], error),
              error));
    TRY(blame(side, &side->labels, find_answers(side, error), error));
    TRY(find_task(side, error));
    TRY(blame(side, &side->labels, encode_answers(side, error), error));
    return read_members(side, error);
}

static void side_free(struct side *side) {
    for (size_t i = 0; side->members && i < side->count; i++) {
        raw_free(&side->members[i].raw);
        free(side->members[i].predictions.outputs);
        free(side->members[i].predictions.votes);
    }
    free(side->members);
    free(side->base_models);
    raw_free(&side->labels.raw);
    column_free(&side->made);
    column_free(&side->made_weights);
    free(side->join.rows);
    schema_free(&side->schema);
    dataset_free(&side->dataset);
}

static struct evidence evidence_of(const struct side *side) {
    return (struct evidence){side->dataset.targets, side->base_models, (int)side->count};
}

saep_status saep_prune_tested(const saep_data *const *members, const saep_data *const *test_members,
                              size_t member_count, const saep_data *labels,
                              const saep_data *test_labels, const saep_options *options,
                              char **json, saep_error *error) {
    if (!members || !member_count || !labels || !json || !test_members != !test_labels)
        return FAIL(error, SAEP_BAD_USAGE, "pruning needs at least one member, and labels");
    *json = NULL;
    if (member_count > MOST_PRUNED_MEMBERS)
        return FAIL(error, SAEP_OVER_LIMIT, "%zu members are past the limit of %d", member_count,
                    MOST_PRUNED_MEMBERS);
    if (option_was_set(options, "max-bytes") || option_was_set(options, "classes"))
        return FAIL(error, SAEP_BAD_USAGE,
                    "--max-bytes and --classes apply to a model, not to files of predictions");
    struct run *run;
    TRY(options_start_run(options, NULL, &run, error));
    struct side selection = {.run = run, .labels.data = labels, .count = member_count};
    struct side test = {.run = run, .selection = &selection, .labels.data = test_labels};
    struct ensemble kept = {0};
    json_t *report = NULL;
    saep_status status = side_read(&selection, members, options, error);
    if (status == SAEP_OK && test_members) {
        test.count = member_count;
        status = side_read(&test, test_members, options, error);
    }
    if (status == SAEP_OK)
        status =
            pruning_run(&(struct pruning){options, run, evidence_of(&selection), evidence_of(&test),
                                          selection.terms.scores, .schema = &selection.schema},
                        &kept, &report, error);
    if (status == SAEP_OK)
        status = answer_json(report, json, error);
    ensemble_free(&kept);
    side_free(&selection);
    side_free(&test);
    run_end(run);
    return status;
}

saep_status saep_prune(const saep_data *const *members, size_t member_count,
                       const saep_data *labels, const saep_options *options, char **json,
                       saep_error *error) {
    return saep_prune_tested(members, NULL, member_count, labels, NULL, options, json, error);
}
