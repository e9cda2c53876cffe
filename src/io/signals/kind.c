/* Signals and sound as a kind of data. */
#include "io/kind.h"

#include "base/memory.h"
#include "data/signals/blocks.h"
#include "data/signals/front_end.h"
#include "data/table/role_columns.h"
#include "data/table/target.h"
#include "io/names.h"
#include "io/signals/reading.h"
#include "io/source.h"

static struct raw_facts facts(const struct raw *raw) {
    const struct signals *signals = raw->signals;
    if (!signals)
        return (struct raw_facts){0};
    return (struct raw_facts){&signal_kind, signals->count, signals->files, signals->unreadable,
                              &signals->beside};
}

static bool feeds(const struct schema *schema) {
    return schema->signal.length;
}

static bool recognise(const unsigned char *head, size_t length) {
    return series_recognise(head, length) || sound_recognise(head, length);
}

static size_t weigh(const char *name) {
    return has_extension(name, ".ts") ? DECISIVE_WEIGHT : has_extension(name, SOUND_EXTENSIONS);
}

static saep_status load(struct data_source *source, const struct read_settings *settings,
                        enum wanted_parts wanted, struct raw *parts, saep_error *error) {
    TRY(signal_set_read(source, settings, wanted, parts, error));
    if (wanted == BOTH_PARTS && parts[1].signals && !(parts[1].apart && parts[1].apart->labels)) {
        run_say(source->files.run, SAEP_EVENT_NOTE,
                "%s: the test part has no labels, so only predict uses it", source->files.path);
        raw_free(&parts[1]);
    }
    return SAEP_OK;
}

static saep_status pool(struct raw *raw, const struct raw *more, saep_error *error) {
    struct role_columns named;
    TRY(raw_find_roles(raw, TASK_MULTICLASS, &named, error));
    TRY(raw_find_roles(more, TASK_MULTICLASS, &named, error));
    raw->signals->files = NULL;
    raw->signals->unreadable = NULL;
    TRY(signals_take(raw->signals, more->signals, error));
    return column_append(raw->apart->labels, more->apart->labels, error);
}

static saep_status encode_rows(const struct raw *raw, const struct schema *schema,
                               const struct roles *roles, enum purpose purpose, struct run *run,
                               struct dataset *dataset, struct selection *rows, saep_error *error) {
    struct role_columns named;
    TRY(raw_find_roles(raw, schema->task, &named, error));
    TRY(target_encode(named.target, schema, roles, purpose, run, dataset, rows, error));
    return roles_encode(&named, *rows, roles, run, dataset, error);
}

static saep_status encode(const struct raw *raw, const struct schema *schema,
                          const struct roles *roles, enum purpose purpose, struct run *run,
                          struct dataset *dataset, saep_error *error) {
    struct selection rows = {NULL, raw->signals->count};
    if (purpose != FOR_PREDICTION)
        TRY(encode_rows(raw, schema, roles, purpose, run, dataset, &rows, error));
    return signals_encode(raw->signals, rows, schema, run, dataset, error);
}

/* Leaves out the windows that would join two folds. `*groups` is by signal. */
static saep_status keep_apart(const struct raw *raw, const struct column *labels, struct run *run,
                              struct dataset *dataset, struct selection *rows, uint32_t **groups,
                              saep_error *error) {
    uint32_t *kept = dataset_allocate(dataset, rows->count, sizeof *kept), count = 0;
    if (!kept || !(*groups = dataset_allocate(dataset, raw->signals->count, sizeof **groups)))
        return FAIL_MEMORY(error);
    TRY(signals_group(raw->signals, labels, run, *groups, error));
    for (size_t i = 0; i < rows->count; i++)
        if ((*groups)[selected(*rows, i)] != NO_WORD)
            kept[count++] = (uint32_t)selected(*rows, i);
    *rows = (struct selection){kept, count};
    return SAEP_OK;
}

static void say_read(const struct raw *raw, struct run *run) {
    const struct signals *signals = raw->signals;
    SCOPED(buffer_free) struct buffer text = {0};
    buffer_print(&text, "%zu %s%s", signals->count,
                 signals->form.stride ? "window"
                 : signals->form.rate ? "recording"
                                      : "signal",
                 plural(signals->count));
    if (signals->form.rate)
        buffer_print(&text, " of sound at %d Hz", signals->form.rate);
    else
        buffer_print(&text, " of %zu channel%s", signals->channels, plural(signals->channels));
    if (!text.failed)
        run_say(run, SAEP_EVENT_NOTE, "read %s: %s", raw->name ? raw->name : "the data",
                text.bytes);
}

static saep_status infer(const struct raw *raw, const struct roles *given, struct run *run,
                         struct schema *schema, struct dataset *dataset, saep_error *error) {
    struct roles roles = *given;
    say_read(raw, run);
    if (is_given(roles.categorical) || is_given(roles.text) || is_given(roles.monotone))
        return FAIL(error, SAEP_BAD_USAGE,
                    "--categorical, --text and --monotone do not apply to signals");
    if (raw->signals->amounts && !roles.task_given) {
        roles.task_given = true;
        roles.task = TASK_REGRESSION;
    }
    struct role_columns named;
    struct selection rows;
    uint32_t *groups = NULL;
    TRY(raw_find_roles(raw, roles.task, &named, error));
    TRY(roles_select_rows(&named, run, dataset, &rows, error));
    TRY(target_infer(named.target, rows, INTEGERS_UNKNOWN, &roles, run, schema, error));
    if (named.target->name && *named.target->name &&
        !(schema->target = text_copy(named.target->name)))
        return FAIL_MEMORY(error);
    if (raw->signals->grouped && !roles.grouped)
        TRY(keep_apart(raw, schema->class_count ? named.target : NULL, run, dataset, &rows, &groups,
                       error));
    TRY(encode_rows(raw, schema, &roles, FOR_TRAINING, run, dataset, &rows, error));
    for (size_t i = 0; groups && i < rows.count; i++)
        groups[i] = groups[selected(rows, i)];
    dataset->groups = groups;
    TRY(signals_describe(raw->signals, rows, run, schema, error));
    TRY(signals_encode(raw->signals, rows, schema, run, dataset, error));
    return front_end_fit(schema, dataset->samples, dataset->rows, error);
}

const struct data_kind signal_kind = {
    .name = "signals",
    .refusal = "the model reads signals, but this data is of another kind",
    .text_extension = ".ts",
    .facts = facts,
    .feeds = feeds,
    .recognise = recognise,
    .weigh = weigh,
    .load = load,
    .pool = pool,
    .infer = infer,
    .encode = encode,
};
