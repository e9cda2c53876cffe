#include "run/like.h"

#include "data/table/names.h"
#include "model/file.h"
#include "model/history.h"
#include "options/table.h"

#include <string.h>

static saep_status offer(saep_options *options, const char *name, const char *value,
                         saep_error *error) {
    return option_was_set(options, name) ? SAEP_OK : option_set(options, name, value, error);
}

/* Only what a history records: a file must not name paths to read or write. Another machine has
 * other latencies. */
static bool carries_over(const char *name) {
    for (size_t i = 0; i < option_count; i++)
        if (strcmp(option_table[i].name, name) == 0)
            return option_table[i].flags & IN_HISTORY && option_table[i].flags & OF_FIT &&
                   strcmp(name, "latency-calibration") != 0;
    return false;
}

static saep_status offer_targets(saep_options *options, const struct schema *schema,
                                 saep_error *error) {
    SCOPED(buffer_free) struct buffer text = {0};
    if (schema->image.height)
        buffer_print(&text, "%dx%d", schema->image.height, schema->image.width);
    for (int i = 0; i < schema->target_count; i++)
        list_add(&text, schema->targets[i].target);
    TRY(buffer_status(&text, error));
    if (schema->target_count)
        return offer(options, "target", text.bytes, error);
    if (schema->image.height)
        TRY(offer(options, "image-size", text.bytes, error));
    if (schema->signal.length)
        TRY(offer(options, "signal", "true", error));
    if (schema->normal)
        TRY(offer(options, "classes", schema->normal, error));
    if (schema->target && schema->task != TASK_ANOMALY && !option_was_set(options, "labels"))
        TRY(offer(options, "target", schema->target, error));
    /* A class may have come or gone since. */
    return offer(options, "task",
                 task_name(schema->class_count            ? TASK_MULTICLASS
                           : schema->task == TASK_ANOMALY ? TASK_ANOMALY
                                                          : TASK_REGRESSION),
                 error);
}

saep_status like_adopt(saep_options *options, struct run *run, struct model **model,
                       const char **designs, saep_error *error) {
    if (!option_text(options, "like"))
        return SAEP_OK;
    TRY(error_blame("--like", model_load(option_text(options, "like"), model, error), error));
    const struct option_list *recorded = &(*model)->history->options;
    if (!recorded->count)
        return FAIL(error, SAEP_BAD_USAGE,
                    "--like: the budget of %.200s left no room for its options and designs; fit "
                    "with those options again",
                    option_text(options, "like"));
    for (size_t i = 0; i < recorded->count; i++)
        if (carries_over(recorded->items[i].name))
            TRY(offer(options, recorded->items[i].name, recorded->items[i].value, error));
    *designs = option_list_find(recorded, DESIGNS_OPTION);
    if (!*designs)
        run_say(run, SAEP_EVENT_WARNING,
                "--like: %.200s has no record of its designs, so they are searched for with its "
                "options",
                option_text(options, "like"));
    return offer_targets(options, &(*model)->schema, error);
}
