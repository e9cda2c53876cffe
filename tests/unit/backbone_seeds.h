/* A backbone's folder in one file: config.json, a 0, README.md, a 0, and model.safetensors. */
#ifndef SAEP_TESTS_BACKBONE_SEEDS_H
#define SAEP_TESTS_BACKBONE_SEEDS_H

#include <stddef.h>

/* Writes the files, and returns their folder as scratch_path does. */
const char *backbone_seed_unpack(const char *bytes, size_t length);

#endif
