/* A fit's held-out predictions, put back in the order of its data's rows. */
#include "base/memory.h"
#include "run/commands.h"
#include "run/delivery.h"

#include <string.h>

enum { BATCH_OUTPUTS = 1 << 16 };

/* places[the data's row]: one more than its place among the held rows, or 0. */
static void find_places(const saep_search *search, uint32_t *places) {
    const struct held_rows *held = &search->problem->held;
    const size_t own_rows = loaded_dataset(search->training)->rows - search->validation.count;
    uint32_t place = 0;
    for (int split = 0; split < held->split_count; split++)
        for (size_t i = 0; i < held->splits[split].held.count; i++) {
            const uint32_t row = held->splits[split].held.items[i];
            if (++place && row < own_rows && search->problem->holds_out)
                places[loaded_source_row(search->training, row)] = place;
        }
}

saep_status fit_held_out(const saep_search *search, saep_batch_receiver receiver, void *user,
                         saep_error *error) {
    if (!option_was_set(search->options, "held-out-predictions"))
        return FAIL(error, SAEP_BAD_USAGE,
                    "set the option \"held-out-predictions\" before the search is created");
    const struct schema *schema = loaded_schema(search->training);
    const size_t width = (size_t)schema_outputs(schema), most = 1 + BATCH_OUTPUTS / MAX(width, 1);
    SCOPED(held_out_free) struct held_out held;
    TRY(search_held_out(search->search, &held, error));
    OWNED uint32_t *places = NEW(uint32_t, search->given_rows);
    OWNED float *outputs = NEW(float, (most * width)), *thresholds = NEW(float, most);
    if (!places || !outputs || !thresholds)
        return FAIL_MEMORY(error);
    find_places(search, places);
    struct delivery delivery = {
        schema, {.first_positive = search->settings.first_positive}, receiver, .user = user};
    while (delivery.rows < search->given_rows) {
        const size_t rows = MIN(most, search->given_rows - delivery.rows);
        for (size_t row = 0; row < rows; row++) {
            const size_t place = places[delivery.rows + row];
            for (size_t k = 0; k < width; k++)
                outputs[row * width + k] = place ? held.predictions[(place - 1) * width + k] : NAN;
            thresholds[row] = place && held.thresholds ? held.thresholds[place - 1] : 0;
        }
        TRY(deliver(&delivery, (saep_batch){.rows = rows}, outputs, thresholds, error));
    }
    return SAEP_OK;
}
