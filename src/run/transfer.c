#include "run/transfer.h"

#include "io/backbone/backbone.h"
#include "options/table.h"
#include "search/transfer/work.h"

enum { LEAST_PHOTO_SIDE = 32 };

saep_status transfer_read(saep_search *search, saep_error *error) {
    const char *folder = option_text(search->options, "backbone");
    if (!folder && search->like && search->like->backbone.name[0])
        return FAIL(error, SAEP_BAD_USAGE,
                    "--like: that model began from %s; give its folder as --backbone",
                    search->like->backbone.name);
    if (!folder)
        return SAEP_OK;
    if (search->settings.train_against_ensemble)
        return FAIL(error, SAEP_BAD_USAGE,
                    "--train-against ensemble does not apply with --backbone");
    search->settings.backbone = &search->backbone;
    search->settings.designs = NULL;
    return error_blame("--backbone", backbone_read(folder, &search->backbone, error), error);
}

saep_status transfer_check(const saep_search *search, struct run *run, saep_error *error) {
    const struct schema *schema = loaded_schema(search->training);
    const struct shape image = schema->image;
    if (search->settings.backbone)
        return shape_size(image)
                   ? SAEP_OK
                   : FAIL(error, SAEP_BAD_USAGE, "--backbone is for pictures, and this data is %s",
                          schema_reads(schema));
    if (shape_size(image) && schema->task == TASK_ANOMALY)
        return FAIL(error, SAEP_BAD_USAGE,
                    "--task anomaly on pictures needs --backbone FOLDER; this downloads "
                    "one: " BACKBONE_DOWNLOAD);
    if (image.channels == 3 && MIN(image.height, image.width) >= LEAST_PHOTO_SIDE &&
        loaded_dataset(search->training)->rows < MANY_PICTURES && !search->settings.space)
        run_say(run, SAEP_EVENT_NOTE,
                "with so few photos, starting from a pretrained network (--backbone FOLDER) often "
                "gives 10 to 15 points more accuracy");
    return SAEP_OK;
}
