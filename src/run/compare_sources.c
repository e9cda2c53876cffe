#include "run/compare_sources.h"

#include "base/memory.h"
#include "data/table/names.h"

#include <string.h>

struct source {
    struct reading *reading;
    struct buffer name;
    const char *target; /* NULL: the option's */
};

/* A path's last part without its extensions: "iris" of "data/iris.csv.gz". */
static void add_stem(struct buffer *name, const char *path) {
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start > 0 && path[start - 1] != '/')
        start--;
    for (size_t at = end; at > start + 1 && end - at <= 4; at--)
        if (path[at - 1] == '.' && at < end && !strchr("0123456789", path[at]))
            end = at - 1;
    buffer_add(name, path + start, end - start);
}

/* As for adult/train.csv beside churn/train.csv. */
static bool stem_is_shared(const struct source *sources, size_t count, size_t index) {
    for (size_t i = 0; i < count; i++)
        if (i != index && strcmp(sources[i].name.bytes, sources[index].name.bytes) == 0)
            return true;
    return false;
}

static saep_status name_sources(struct sources *all, const saep_data *const *data,
                                const char *const *names, saep_error *error) {
    for (size_t i = 0; i < all->count; i++) {
        struct buffer *name = &all->readings[i].name;
        if (!data[i])
            return FAIL(error, SAEP_BAD_USAGE, "data set %zu is NULL", i);
        if (names && names[i])
            buffer_text(name, names[i]);
        else if (data_path(data[i]))
            add_stem(name, data_path(data[i]));
        else
            buffer_print(name, "data %zu", i);
        TRY(buffer_status(name, error));
    }
    for (size_t i = 0; i < all->count; i++) {
        const bool by_path = !(names && names[i]) && data_path(data[i]) &&
                             stem_is_shared(all->readings, all->count, i);
        all->items[i].name = by_path ? data_path(data[i]) : all->readings[i].name.bytes;
    }
    return SAEP_OK;
}

static saep_status assign_targets(struct sources *all, const saep_options *options,
                                  saep_error *error) {
    struct words *targets = &all->targets;
    const char *list = saep_options_get(options, "targets");
    if (list)
        TRY(list_parse(list, targets, error));
    for (size_t item = 0; item < targets->count; item++) {
        bool used = false;
        for (size_t i = 0; i < all->count; i++) {
            const char *column = source_item(&all->items[i], words_text(targets, item));
            all->readings[i].target = column ? column : all->readings[i].target;
            used |= column != NULL;
        }
        if (!used)
            return FAIL(error, SAEP_BAD_USAGE,
                        "--targets: '%s' does not begin with a DATA's name, as %s:COLUMN does",
                        words_text(targets, item), all->items[0].name);
    }
    return SAEP_OK;
}

static saep_status read_source(struct source *source, const saep_data *data,
                               const saep_options *shared, struct run *run, saep_error *error) {
    saep_options *options = NULL;
    TRY(options_copy(shared, &options, error));
    saep_status status =
        source->target ? saep_options_set(options, "target", source->target, error) : SAEP_OK;
    if (status == SAEP_OK)
        status = data_read_pooled(data, options, run, &source->reading, error);
    saep_options_free(options);
    return status;
}

saep_status sources_read(const saep_data *const *data, const char *const *names, size_t count,
                         const saep_options *options, struct run *run, struct sources *all,
                         saep_error *error) {
    *all = (struct sources){.items = NEW(struct study_source, count),
                            .readings = NEW(struct source, count)};
    if (!all->items || !all->readings)
        return FAIL_MEMORY(error);
    all->count = count;
    TRY(name_sources(all, data, names, error));
    TRY(assign_targets(all, options, error));
    for (size_t i = 0; i < count; i++) {
        TRY(read_source(&all->readings[i], data[i], options, run, error));
        all->items[i].schema = reading_schema(all->readings[i].reading);
        all->items[i].dataset = reading_dataset(all->readings[i].reading);
    }
    return SAEP_OK;
}

void sources_free(struct sources *all) {
    for (size_t i = 0; i < all->count; i++) {
        reading_free(all->readings[i].reading);
        buffer_free(&all->readings[i].name);
    }
    words_free(&all->targets);
    free(all->readings);
    free(all->items);
}
