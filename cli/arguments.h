/* A command's words, parsed by the library's table of options. */
#ifndef SAEP_CLI_ARGUMENTS_H
#define SAEP_CLI_ARGUMENTS_H

#include "cli.h"

/* Sets the call's options, and adds to its arguments, which have room for every word. words[0] is
 * the command's name, and words[count] is NULL. */
saep_status arguments_parse(const struct command *command, const json_t *table, int count,
                            char **words, struct call *call, saep_error *error);

#endif
