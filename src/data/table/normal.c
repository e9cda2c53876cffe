#include "data/table/normal.h"

#include "base/memory.h"
#include "data/table/levels.h"
#include "data/table/names.h"

enum { LISTED_BYTES = 200, MOST_NAMED = 100 };

static bool spells_normal(const char *text) {
    static const char *const WORDS[] = {"normal", "good",   "ok",  "healthy",
                                        "inlier", "benign", "0.0", NULL};
    return span_is_any(span_of(text), WORDS) || span_truth(span_of(text), true) == 0;
}

static bool spells_anomaly(const char *text) {
    static const char *const WORDS[] = {"anomaly", "anomalous", "abnormal", "outlier", "fault",
                                        "faulty",  "bad",       "defect",   NULL};
    return span_is_any(span_of(text), WORDS);
}

saep_status normal_infer(const struct column *column, struct selection rows,
                         const struct roles *roles, struct run *run, struct schema *schema,
                         saep_error *error) {
    schema->task = TASK_ANOMALY;
    schema->quantile = (float)(1 - roles->false_alarms);
    SCOPED(levels_free) struct levels labels;
    TRY(levels_count(column, rows, &labels, error));
    TRY(levels_merge(&labels, false, error));
    SCOPED(buffer_free) struct buffer list = {0};
    SCOPED(listing_free) struct listing shown = {0};
    bool spelled = false;
    for (size_t i = 0; i < labels.count; i++)
        spelled |= spells_normal(labels.items[i].text);
    if (is_given(roles->classes) && !labels.count)
        return FAIL(error, SAEP_BAD_USAGE,
                    "--classes names the normal labels, but the data has no labels");
    if (labels.count > MOST_NAMED && !is_given(roles->classes))
        return FAIL(error, SAEP_BAD_DATA,
                    "the labels have %zu different values; for --task anomaly they should say "
                    "which rows are normal",
                    labels.count);
    /* Where no label says that it is normal, all that do not say otherwise are. */
    for (size_t i = 0; i < labels.count && !is_given(roles->classes); i++) {
        const char *text = labels.items[i].text;
        if (spelled ? !spells_normal(text) : spells_anomaly(text))
            continue;
        listing_add(&shown, text, LISTED_BYTES);
        if (!spelled)
            list_add(&list, text);
    }
    buffer_text(&list, is_given(roles->classes) ? roles->classes : "");
    TRY(buffer_status(&list, error));
    if (list.length && !(schema->normal = text_copy(list.bytes)))
        return FAIL_MEMORY(error);
    run_say(run, SAEP_EVENT_NOTE, "task: anomaly, with false alarms on %.3g%% of normal rows",
            100 * roles->false_alarms);
    if (shown.count)
        run_say(run, SAEP_EVENT_NOTE, "normal: %s; --classes names other labels as normal",
                listing_text(&shown));
    return SAEP_OK;
}

/* strange[word] */
static saep_status judge_words(const struct column *column, const char *list, bool *strange,
                               saep_error *error) {
    SCOPED(matcher_free) struct matcher normal = {0};
    TRY(list_parse(list, &normal.texts, error));
    if (!matcher_finish(&normal))
        return FAIL_MEMORY(error);
    for (size_t word = 0; word < column->words.count; word++) {
        const char *text = words_text(&column->words, word);
        strange[word] = list ? matcher_find(&normal, text) == NO_WORD : !spells_normal(text);
    }
    return SAEP_OK;
}

saep_status normal_encode(const struct column *column, const struct schema *schema,
                          const struct roles *roles, enum purpose purpose, struct run *run,
                          struct dataset *dataset, struct selection *rows, saep_error *error) {
    SCOPED(column_free) struct column copy = {0};
    TRY(column_as_words(&column, &copy, error));
    uint32_t *kept = dataset_allocate(dataset, rows->count, sizeof *kept);
    float *values = dataset_allocate(dataset, rows->count, sizeof *values);
    OWNED bool *strange = NEW(bool, column->words.count);
    if (!kept || !values || !strange)
        return FAIL_MEMORY(error);
    TRY(judge_words(column, roles && is_given(roles->classes) ? roles->classes : schema->normal,
                    strange, error));
    size_t anomalies = 0;
    dataset->rows = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = selected(*rows, i);
        const bool anomaly = !column_is_missing(column, row) && strange[column_word(column, row)];
        anomalies += anomaly;
        if (anomaly && purpose == FOR_TRAINING)
            continue;
        values[dataset->rows] = anomaly;
        kept[dataset->rows++] = (uint32_t)row;
    }
    if (!dataset->rows)
        return FAIL(error, SAEP_BAD_DATA,
                    "no row is labelled as normal; name the normal labels with --classes");
    if (anomalies && purpose == FOR_TRAINING)
        run_say(run, SAEP_EVENT_NOTE, "left out %zu row%s not labelled as normal", anomalies,
                plural(anomalies));
    else if (anomalies == rows->count)
        run_say(run, SAEP_EVENT_WARNING,
                "no row is labelled as normal; --classes names the normal labels");
    else if (purpose == FOR_EVALUATION && !column->words.count)
        run_say(run, SAEP_EVENT_NOTE,
                "the rows have no labels, so all count as normal; --target names a column of them");
    dataset->targets = (struct targets){dataset->rows, .values = values, .task = TASK_ANOMALY,
                                        .quantile = schema->quantile};
    dataset->source_rows = dataset->rows < column->rows ? kept : NULL;
    *rows = (struct selection){dataset->source_rows, dataset->rows};
    return SAEP_OK;
}
