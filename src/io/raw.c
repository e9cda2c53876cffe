/* What is done alike with every kind of raw data. */
#include "base/memory.h"
#include "data/images/pictures.h"
#include "data/signals/signals.h"
#include "data/table/role_columns.h"
#include "io/kind.h"

#define POINT_TO(name) &name##_kind,
const struct data_kind *const data_kinds[KIND_COUNT] = {DATA_KINDS(POINT_TO)};

struct raw_facts raw_facts(const struct raw *raw) {
    struct raw_facts facts = {0};
    for (size_t i = 0; !facts.kind && i < KIND_COUNT; i++)
        facts = data_kinds[i]->facts(raw);
    return facts;
}

saep_status kind_check(const struct data_kind *kind, const struct schema *schema,
                       saep_error *error) {
    for (size_t i = 0; i < KIND_COUNT; i++)
        if (data_kinds[i] != kind && data_kinds[i]->feeds(schema))
            return FAIL(error, SAEP_BAD_DATA, "%s", data_kinds[i]->refusal);
    return SAEP_OK;
}

bool raw_present(const struct raw *raw) {
    return raw_facts(raw).kind;
}

size_t raw_rows(const struct raw *raw) {
    return raw_facts(raw).rows;
}

void raw_free(struct raw *raw) {
    if (raw->table)
        table_free(raw->table);
    if (raw->apart)
        table_free(raw->apart);
    if (raw->pictures)
        pictures_free(raw->pictures);
    if (raw->signals)
        signals_free(raw->signals);
    free(raw->signals);
    free(raw->table);
    free(raw->apart);
    free(raw->pictures);
    free(raw->name);
    *raw = (struct raw){0};
}

static saep_status set_apart(struct raw *raw, struct column *column, bool weights,
                             saep_error *error) {
    if (column->rows != raw_rows(raw))
        return FAIL(error, SAEP_BAD_DATA, "there are %zu %s for %zu rows; each row needs one",
                    column->rows, weights ? "weights" : "labels", raw_rows(raw));
    if (!raw->table && !raw->apart)
        raw->apart = NEW(struct table, 1);
    struct table *table = raw->table ? raw->table : raw->apart;
    if (!table)
        return FAIL_MEMORY(error);
    struct column **slot = weights ? &table->weights : &table->labels;
    if (!*slot)
        *slot = NEW(struct column, 1);
    if (!*slot)
        return FAIL_MEMORY(error);
    column_free(*slot);
    **slot = *column;
    *column = (struct column){0};
    return SAEP_OK;
}

saep_status raw_set_labels(struct raw *raw, struct column *column, saep_error *error) {
    const saep_status status = set_apart(raw, column, false, error);
    column_free(column);
    return status;
}

saep_status raw_set_weights(struct raw *raw, struct column *column, saep_error *error) {
    const saep_status status = set_apart(raw, column, true, error);
    column_free(column);
    return status;
}

saep_status raw_pool(struct raw *raw, const struct raw *more, saep_error *error) {
    const struct data_kind *kind = raw_facts(raw).kind;
    if (!kind || kind != raw_facts(more).kind)
        return FAIL(error, SAEP_BAD_DATA, "different kinds of data cannot be pooled");
    return kind->pool(raw, more, error);
}

static saep_status conclude(const struct raw *raw, saep_status status, struct dataset *dataset,
                            saep_error *error) {
    if (status != SAEP_OK)
        dataset_free(dataset);
    if (status != SAEP_OK && raw->name)
        error_prefix(error, "%s", raw->name);
    return status;
}

static saep_status refuse_no_rows(saep_error *error) {
    return FAIL(error, SAEP_BAD_DATA, "there are no rows of data");
}

saep_status raw_infer(const struct raw *raw, const struct roles *roles, struct run *run,
                      struct schema *schema, struct dataset *dataset, saep_error *error) {
    *schema = (struct schema){0};
    *dataset = (struct dataset){0};
    const struct raw_facts facts = raw_facts(raw);
    const saep_status status = facts.rows
                                   ? facts.kind->infer(raw, roles, run, schema, dataset, error)
                                   : refuse_no_rows(error);
    if (status != SAEP_OK)
        schema_free(schema);
    return conclude(raw, status, dataset, error);
}

saep_status raw_encode(const struct raw *raw, const struct schema *schema,
                       const struct roles *roles, enum purpose purpose, struct run *run,
                       struct dataset *dataset, saep_error *error) {
    static const struct roles none;
    *dataset = (struct dataset){0};
    const struct data_kind *kind = raw_facts(raw).kind;
    saep_status status = !kind || (!raw_rows(raw) && purpose != FOR_PREDICTION)
                             ? refuse_no_rows(error)
                             : kind_check(kind, schema, error);
    if (status == SAEP_OK)
        status = kind->encode(raw, schema, roles ? roles : &none, purpose, run, dataset, error);
    return conclude(raw, status, dataset, error);
}

saep_status raw_find_roles(const struct raw *raw, enum task task, struct role_columns *named,
                           saep_error *error) {
    *named = (struct role_columns){.weights = raw->apart ? raw->apart->weights : NULL,
                                   .blank.rows = raw_rows(raw)};
    named->target = raw->apart && raw->apart->labels ? raw->apart->labels : &named->blank;
    if (named->target != &named->blank || task == TASK_ANOMALY)
        return SAEP_OK;
    return FAIL(
        error, SAEP_BAD_DATA,
        "the %s have no labels; %sput them in a folder for each class, or give --labels FILE",
        raw->signals ? "signals" : "pictures",
        raw->signals ? "name their column with --target, " : "");
}
