/* The options "threshold" and "interval", checked against a model. */
#ifndef SAEP_RUN_USAGE_H
#define SAEP_RUN_USAGE_H

#include "model/model.h"
#include "options/options.h"

/* The model's rule, with any threshold that the options give. */
saep_status usage_rule(const struct model *model, const saep_options *options,
                       struct decision_rule *rule, saep_error *error);

/* 0 if no interval is asked for. Warns where the ranges will be too narrow. */
saep_status usage_coverage(const struct model *model, const saep_options *options, struct run *run,
                           double *coverage, saep_error *error);

#endif
