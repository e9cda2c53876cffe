/* The saep_options handle: what was set, over a preset, over the defaults. */
#include "options/options.h"

#include "base/memory.h"
#include "kernels/isa.h"
#include "options/table.h"

#include <string.h>

void options_free(saep_options *options) {
    for (size_t i = 0; options && i < option_count; i++)
        free(options->values[i]);
    free(options);
}

saep_status options_copy(const saep_options *options, saep_options **copy, saep_error *error) {
    *copy = memory_zeroed(1, sizeof **copy + option_count * sizeof(char *));
    if (!*copy)
        return FAIL_MEMORY(error);
    if (options)
        **copy = *options;
    for (size_t i = 0; options && i < option_count; i++)
        if (options->values[i] && !((*copy)->values[i] = text_copy(options->values[i]))) {
            options_free(*copy);
            *copy = NULL;
            return FAIL_MEMORY(error);
        }
    return SAEP_OK;
}

/* Equal values get one spelling, so that "64k" and "65536" give the same model file. */
static void spell(const struct option *option, const char *text, double value,
                  struct buffer *spelling) {
    if (option->type == OPTION_SWITCH) {
        buffer_text(spelling, value != 0 ? "true" : "false");
    } else if (option->type == OPTION_INTEGER || option->type == OPTION_BYTES) {
        buffer_print(spelling, "%llu", (unsigned long long)value);
    } else if (option->type == OPTION_REAL) {
        double back = -1;
        for (int digits = 15; digits <= 17 && back != value && !spelling->failed; digits++) {
            spelling->length = 0;
            buffer_print(spelling, "%.*g", digits, value + 0.0);
            if (!spelling->failed)
                option_scan_number(spelling->bytes, &back);
        }
    } else {
        buffer_text(spelling, text);
    }
}

saep_status option_set(saep_options *options, const char *name, const char *value,
                       saep_error *error) {
    const struct option *option = option_find(name);
    if (!option)
        return option_unknown(name, error);
    struct buffer spelling = {0};
    if (value) {
        double number;
        TRY(option_parse(option, value, &number, error));
        spell(option, value, number, &spelling);
        if (spelling.failed) {
            buffer_free(&spelling);
            return FAIL_MEMORY(error);
        }
    }
    char **slot = &options->values[option - option_table];
    free(*slot);
    *slot = spelling.bytes;
    return SAEP_OK;
}

static const char *value_set(const saep_options *options, const struct option *option) {
    return options && option ? options->values[option - option_table] : NULL;
}

const char *option_if_unset(const saep_options *options, const char *name) {
    const struct option *option = option_find(name), *selector = option_find("preset");
    if (!option)
        return NULL;
    const char *chosen = value_set(options, selector);
    for (size_t i = 0; preset_at(i); i++) {
        if (strcmp(preset_name(i), chosen ? chosen : selector->fallback) != 0)
            continue;
        for (const struct preset_value *entry = preset_at(i)->values; entry->option; entry++)
            if (strcmp(entry->option, option->name) == 0)
                return entry->value;
    }
    return option->type == OPTION_SWITCH ? "false" : option->fallback;
}

const char *option_text(const saep_options *options, const char *name) {
    const char *value = value_set(options, option_find(name));
    return value ? value : option_if_unset(options, name);
}

bool option_was_set(const saep_options *options, const char *name) {
    return value_set(options, option_find(name)) != NULL;
}

double option_number(const saep_options *options, const char *name) {
    const char *text = option_text(options, name);
    double value = 0;
    return text && option_parse(option_find(name), text, &value, NULL) == SAEP_OK ? value : 0;
}

int option_choice(const saep_options *options, const char *name) {
    return option_text(options, name) ? (int)option_number(options, name) : -1;
}

bool option_equals(const saep_options *options, const char *name, const char *value) {
    const char *text = option_text(options, name);
    return text && strcmp(text, value) == 0;
}

bool option_is_on(const saep_options *options, const char *name) {
    return option_equals(options, name, "true");
}

saep_status options_start_run(const saep_options *options, const atomic_bool *cancel,
                              struct run **run, saep_error *error) {
    *run = NULL;
    TRY(isa_check(error));
    struct run_settings settings = options ? options->running : (struct run_settings){0};
    settings.threads = (int)option_number(options, "threads");
    settings.cancel = cancel;
    return run_start(&settings, run, error);
}
