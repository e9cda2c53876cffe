/* What is behind a saep_options. Every function that reads it takes NULL as the defaults. */
#ifndef SAEP_OPTIONS_OPTIONS_H
#define SAEP_OPTIONS_OPTIONS_H

#include "base/run.h"

struct saep_options {
    struct run_settings running; /* for its observer */
    saep_dispatcher dispatcher;
    void *dispatcher_user;
    char *values[]; /* by the table's rows; NULL where not set */
};

/* As saep_options_set. */
saep_status option_set(saep_options *options, const char *name, const char *value,
                       saep_error *error);

/* The value in force: NULL or 0 where there is none. */
const char *option_text(const saep_options *options, const char *name);
double option_number(const saep_options *options, const char *name); /* also integers and bytes */
bool option_is_on(const saep_options *options, const char *name);
bool option_equals(const saep_options *options, const char *name, const char *value);

/* A choice's place among its option's words, or -1. */
int option_choice(const saep_options *options, const char *name);

/* What the preset or the default would give. */
const char *option_if_unset(const saep_options *options, const char *name);

/* Whether the caller set it, rather than a preset or the default. */
bool option_was_set(const saep_options *options, const char *name);

/* With the observer and the dispatcher. */
saep_status options_copy(const saep_options *options, saep_options **copy, saep_error *error);
void options_free(saep_options *options);

/* Checks SAEP_ISA and starts a run with the options' threads and observer. `cancel` is optional. */
saep_status options_start_run(const saep_options *options, const atomic_bool *cancel,
                              struct run **run, saep_error *error);

#endif
