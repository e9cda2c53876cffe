/* The library's bfloat16 kernels, on instructions in plain C. */
#ifndef SAEP_TESTS_BF16_MODEL_H
#define SAEP_TESTS_BF16_MODEL_H

#include "kernels/bf16.h"

extern const struct bf16_kernels BF16_MODEL;

/* A processor that is not as documented. */
enum bf16_flaw { FLAW_NONE, FLAW_TRUNCATES, FLAW_TIES_GO_UP, FLAW_CROSSES_PAIRS, FLAW_COUNT };
extern enum bf16_flaw bf16_flaw;

#endif
