/* Options, translated for the modules. The settings borrow the options' strings. */
#ifndef SAEP_OPTIONS_SETTINGS_H
#define SAEP_OPTIONS_SETTINGS_H

#include "io/settings.h"
#include "model/option_list.h"
#include "options/options.h"
#include "search/settings.h"
#include "train/runner.h"

/* Checks the options against each other, and calibrates latency if a budget needs it. Adds the
 * options that decide the result to `recorded`, which needs freeing after a failure too. A time
 * limit counts from this call. */
saep_status options_search_settings(const saep_options *options, struct search_settings *settings,
                                    struct option_list *recorded, saep_error *error);

/* The part of the above that weighs and prunes; `scores` is left at logits. */
struct selector_settings options_selector_settings(const saep_options *options);

/* With a `schema`, for that model's data: what only decides a new schema is left out. */
saep_status options_read_settings(const saep_options *options, const struct schema *schema,
                                  struct read_settings *settings, saep_error *error);

struct runner_settings options_runner_settings(const saep_options *options);

#endif
