#include "run/usage.h"

#include "model/history.h"

#include <float.h>

saep_status usage_rule(const struct model *model, const saep_options *options,
                       struct decision_rule *rule, saep_error *error) {
    *rule = model->rule;
    if (!option_was_set(options, "threshold"))
        return SAEP_OK;
    if (model->schema.class_count != 2)
        return FAIL(error, SAEP_BAD_USAGE,
                    "--threshold needs a model of one target with two classes");
    rule->threshold = MAX((float)option_number(options, "threshold"), FLT_MIN);
    return SAEP_OK;
}

saep_status usage_coverage(const struct model *model, const saep_options *options, struct run *run,
                           double *coverage, saep_error *error) {
    if (!((*coverage = option_number(options, "interval")) > 0))
        return SAEP_OK;
    if (!number_target_count(&model->schema))
        return FAIL(error, SAEP_BAD_USAGE, "--interval needs numbers, but this model %s",
                    model->schema.task == TASK_ANOMALY ? "detects anomalies" : "predicts classes");
    if (!model->ranges)
        return FAIL(error, SAEP_BAD_USAGE,
                    "--interval: this model holds no ranges, as it is from an earlier release or "
                    "is one member of an ensemble; fit it again");
    const size_t held = model->history->quality[QUALITY_HELD_OUT].rows;
    if (model->history->quality[QUALITY_TRAINING].rows)
        run_say(run, SAEP_EVENT_WARNING,
                "no rows were held out of this model's fit, so its ranges come from the training "
                "rows and may be too narrow");
    else if (held && (1 - *coverage) * (double)(held + 1) < 2 - 1e-9)
        run_say(run, SAEP_EVENT_WARNING,
                "%zu held-out rows are too few to vouch for this --interval; its ranges may be too "
                "narrow",
                held);
    return SAEP_OK;
}
