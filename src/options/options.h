/* Reading a saep_options. Every function takes NULL as the defaults. */
#ifndef SAEP_OPTIONS_OPTIONS_H
#define SAEP_OPTIONS_OPTIONS_H

#include "base/run.h"

/* The value in force. saep_options_get gives it as text; these give 0 where there is none. */
double option_number(const saep_options *options, const char *name); /* also integers and bytes */
bool option_is_on(const saep_options *options, const char *name);
bool option_equals(const saep_options *options, const char *name, const char *value);

/* A choice's place among its option's words, or -1. */
int option_choice(const saep_options *options, const char *name);

/* What the preset or the default would give. */
const char *option_if_unset(const saep_options *options, const char *name);

/* Whether the caller set it, rather than a preset or the default. */
bool option_was_set(const saep_options *options, const char *name);

struct option_hooks {
    saep_observer observer;
    saep_dispatcher dispatcher;
    void *observer_user, *dispatcher_user;
};
struct option_hooks options_hooks(const saep_options *options);

/* With the hooks. */
saep_status options_copy(const saep_options *options, saep_options **copy, saep_error *error);

/* Checks SAEP_ISA, then starts a run with the options' threads and observer. `cancel` is optional.
 */
saep_status options_start_run(const saep_options *options, const atomic_bool *cancel,
                              struct run **run, saep_error *error);

#endif
