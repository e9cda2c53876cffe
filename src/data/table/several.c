#include "data/table/several.h"

#include "base/memory.h"
#include "data/table/target.h"

/* Into answers[the table's rows][count]. */
static saep_status encode_one(const struct column *column, const struct schema *own,
                              enum purpose purpose, struct run *run, struct selection rows,
                              float *answers, size_t count, saep_error *error) {
    SCOPED(dataset_free) struct dataset part = {0};
    size_t missing;
    TRY(target_encode_some(column, own, NULL, purpose, run, &part, &rows, &missing, error));
    for (size_t i = 0; i < rows.count; i++)
        answers[selected(rows, i) * count] = (float)targets_at(&part.targets, i);
    return SAEP_OK;
}

/* A number as its output has it; a class as it is. */
static void stand_in(const struct dataset *dataset) {
    const struct targets *targets = &dataset->targets;
    const struct target_part *first = targets->parts;
    for (size_t row = 0; row < targets->rows; row++) {
        const float answer = targets->answers[row * (size_t)targets->part_count];
        ((float *)targets->values)[row] = isnan(answer) ? 0
                                          : first->spread > 0
                                              ? (answer - first->centre) / first->spread
                                              : answer;
    }
}

saep_status several_encode(const struct role_columns *named, const struct schema *schema,
                           enum purpose purpose, struct run *run, struct dataset *dataset,
                           struct selection *rows, saep_error *error) {
    const size_t all = named->target->rows, count = (size_t)schema->target_count;
    float *answers = dataset_allocate(dataset, all, count * sizeof *answers);
    uint32_t *kept = dataset_allocate(dataset, all, sizeof *kept);
    float *values = dataset_allocate(dataset, all, sizeof *values);
    if (!answers || !kept || !values)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < all * count; i++)
        answers[i] = NAN;
    for (size_t i = 0; i < count; i++)
        TRY(encode_one(named->targets[i], &schema->targets[i], purpose, run, *rows, answers + i,
                       count, error));
    dataset->rows = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = selected(*rows, i);
        bool any = false;
        for (size_t k = 0; k < count; k++)
            any |= !isnan(answers[dataset->rows * count + k] = answers[row * count + k]);
        kept[dataset->rows] = (uint32_t)row;
        dataset->rows += any;
    }
    target_say_unlabelled(run, rows->count - dataset->rows);
    if (!dataset->rows)
        return FAIL(error, SAEP_BAD_DATA, "no row has a target that the model can be held to");
    dataset->targets = (struct targets){dataset->rows,          .values = values,
                                        .task = TASK_SEVERAL,   .part_count = schema->target_count,
                                        .parts = schema->parts, .answers = answers};
    dataset->source_rows = dataset->rows < all ? kept : NULL;
    *rows = (struct selection){dataset->source_rows, dataset->rows};
    stand_in(dataset);
    return SAEP_OK;
}

saep_status several_measure(struct schema *schema, const struct dataset *dataset,
                            saep_error *error) {
    const size_t count = (size_t)schema->target_count;
    for (size_t i = 0; i < count; i++) {
        struct target_part *part = &schema->parts[i];
        double rows = 0, mean = 0, squares = 0;
        *part = (struct target_part){.classes = schema->targets[i].class_count};
        if (schema->targets[i].conversion.origin != 0)
            return FAIL(error, SAEP_OVER_LIMIT,
                        "the values of '%.*s' differ only past their seventh digit; subtract a "
                        "constant from them, or fit that target alone",
                        SHOWN(schema->targets[i].target));
        for (size_t row = 0; !part->classes && row < dataset->rows; row++) {
            const float answer = dataset->targets.answers[row * count + i];
            if (isnan(answer))
                continue;
            part->low = rows ? MIN(part->low, answer) : answer;
            part->high = rows ? MAX(part->high, answer) : answer;
            const double gap = answer - mean;
            mean += gap / ++rows;
            squares += gap * (answer - mean);
        }
        part->centre = (float)mean;
        part->spread = part->classes ? 0 : squares > 0 ? (float)sqrt(squares / rows) : 1;
    }
    stand_in(dataset);
    return SAEP_OK;
}
