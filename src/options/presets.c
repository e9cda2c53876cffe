/* A preset is only a set of option values. */
#include "options/table.h"

static const struct preset_value paper[] = {
    {"space", "mlp"},       {"pruner", "pie"}, {"rounds", "7"},           {"steps", "5000"},
    {"batch", "64"},        {"rate", "0.003"}, {"select-on", "training"}, {"prune-on", "error"},
    {"weights", "uniform"}, {NULL, NULL},
};

static const struct preset_value fast[] = {
    {"pruner", "greedy"}, {"prune-on", "loss"}, {"select-on", "held-out"}, {"rounds", "3"},
    {"effort", "0.1"},    {"compact", "true"},  {"distil", "true"},        {NULL, NULL},
};

static const struct preset_value standard[] = {
    {"pruner", "greedy"}, {"prune-on", "loss"}, {"select-on", "held-out"}, {"rounds", "6"},
    {"effort", "1"},      {"compact", "true"},  {"distil", "true"},        {NULL, NULL},
};

static const struct preset_value best[] = {
    {"pruner", "greedy"}, {"prune-on", "loss"}, {"select-on", "held-out"},
    {"rounds", "20"},     {"effort", "4"},      {"distil", "true"},
    {NULL, NULL},
};

static const struct preset presets[] = {
    {"paper", paper},
    {"fast", fast},
    {"default", standard},
    {"best", best},
};

const struct preset *preset_at(size_t index) {
    return index < COUNT_OF(presets) ? &presets[index] : NULL;
}

const char *preset_name(size_t index) {
    return index < COUNT_OF(presets) ? presets[index].name : NULL;
}
