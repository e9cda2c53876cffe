/* Reads tables and tells in text what came of it, so that a test is an input and a few lines:
 *     x: number 1.5 - 3
 *     colour: category red blue red
 *     y: classes no yes no
 * then "warning: ..." and "note: ..." lines, or only "error 3: ...". */
#ifndef SAEP_TESTS_TABLE_ACCOUNTS_H
#define SAEP_TESTS_TABLE_ACCOUNTS_H

#include "io/load.h"

struct account {
    char values[1 << 16];
    char said[1 << 13];
};

/* The accounts are valid for one more call. NULL settings mean the target "y". */
const struct account *account_of_file(const char *path, const struct read_settings *settings);
const struct account *account_of_text(const char *text, const struct read_settings *settings);
const struct account *account_of_raw(const struct raw *raw, const struct roles *roles);

/* Fits on `training`, then reads `text` in blocks. Kept columns come first. */
const struct account *account_of_prediction(const char *training, const char *text,
                                            const struct read_settings *settings);

/* Fits on `training`, then encodes `text` with its answers. */
const struct account *account_of_evaluation(const char *training, const char *text,
                                            enum purpose purpose);

/* For fuzzing: reads and fits on any bytes, and aborts if the result breaks a promise. */
void exercise_table(const void *bytes, size_t length);

#endif
