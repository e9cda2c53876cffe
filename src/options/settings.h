/* Options, translated for the modules. The settings borrow the options' strings. */
#ifndef SAEP_OPTIONS_SETTINGS_H
#define SAEP_OPTIONS_SETTINGS_H

#include "io/settings.h"
#include "model/option_list.h"
#include "options/options.h"
#include "search/settings.h"
#include "train/runner.h"

/* Checks the options against each other, and calibrates latency if a budget needs it. What is
 * decided here is set in `options`, as if the caller had said it. A time limit counts from now. */
saep_status options_search_settings(saep_options *options, struct search_settings *settings,
                                    saep_error *error);

/* Notes what comes of --bf16 on this processor. */
void options_say_arithmetic(const saep_options *options, struct run *run);

/* After options_search_settings, adds the options of `command` (OF_FIT or OF_COMPARE) that decide
 * the result. */
saep_status options_record(const saep_options *options, unsigned command,
                           struct option_list *recorded, saep_error *error);

/* The part of a search's settings that weighs and prunes; `scores` is left at logits. */
struct selector_settings options_selector_settings(const saep_options *options);

/* With a `schema`, for that model's data: what only decides a new schema is left out. */
saep_status options_read_settings(const saep_options *options, const struct schema *schema,
                                  struct read_settings *settings, saep_error *error);

saep_status options_create_runner(const saep_options *options, struct runner **runner,
                                  saep_error *error);

#endif
