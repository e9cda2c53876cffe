/* What the library says about itself: its version, the machine and the options. */
#include "base/json.h"
#include "base/machine.h"
#include "kernels/isa.h"
#include "options/table.h"
#include "run/handles.h"
#include "train/device/device.h"

/* "devices" are the usable ones; "hardware" has each plug-in's card, or why it has none. */
static json_t *with_devices(json_t *info) {
    json_t *devices = array_with(json_array(), json_string(backend_name(BACKEND_CPU)));
    json_t *hardware = json_object();
    for (enum backend_kind kind = BACKEND_CPU + 1; kind < BACKEND_COUNT; kind++) {
        struct device *device;
        saep_error why;
        const saep_status status = device_find(kind, &device, &why);
        if (status == SAEP_NO_MEMORY) {
            json_decref(hardware);
            hardware = NULL;
        }
        if (status == SAEP_OK)
            devices = array_with(devices, json_string(backend_name(kind)));
        char *text = device ? device->name : why.message;
        for (char *letter = text; *letter; letter++) /* neither need be UTF-8 */
            *letter = *letter & 0x80 ? '?' : *letter;
        hardware = object_with(hardware, backend_name(kind), json_string(text));
        device_close(device);
    }
    return object_with(object_with(info, "devices", devices), "hardware", hardware);
}

saep_status saep_info(char **json, saep_error *error) {
    *json = NULL;
    TRY(isa_check(error));
    json_t *isas = json_array();
    for (int isa = 0; isa < ISA_COUNT; isa++)
        if (isa_supported(isa))
            isas = array_with(isas, json_string(isa_name(isa)));
    json_t *info = object_with(json_object(), "version", json_string(SAEP_VERSION));
    info = object_with(info, "isa", json_string(isa_name(isa_current())));
    info = object_with(info, "isas", isas);
    info = object_with(info, "threads", json_integer(machine_cores()));
    info =
        object_with(info, "memory", json_integer((json_int_t)MIN(machine_memory(), SIZE_MAX / 2)));
    return answer_json(with_devices(info), json, error);
}

static json_t *describe_option(const struct option *option, const char *group) {
    static const char *const types[] = {"switch", "integer", "real", "bytes",
                                        "choice", "text",    "list", "path"};
    static const char *const command_names[] = {"fit",    "predict", "evaluate", "show",
                                                "export", "prune",   "compare",  "info"};
    json_t *choices = json_array(), *commands = json_array();
    const char *word;
    size_t length;
    for (size_t i = 0; (word = option_choice_at(option, i, &length)); i++)
        choices = array_with(choices, json_stringn(word, length));
    for (size_t i = 0; i < COUNT_OF(command_names); i++)
        if (option->flags & (1U << i))
            commands = array_with(commands, json_string(command_names[i]));
    const char *value = option->type == OPTION_CHOICE ? "NAME" : option->value;
    const char *usual = saep_options_get(NULL, option->name);
    json_t *entry = object_with(json_object(), "name", json_string(option->name));
    entry = object_with(entry, "type", json_string(types[option->type]));
    entry = object_with(entry, "value", value ? json_string(value) : json_null());
    entry = object_with(entry, "default", usual ? json_string(usual) : json_null());
    entry = object_with(entry, "choices", choices);
    entry = object_with(entry, "group", json_string(group));
    entry = object_with(entry, "commands", commands);
    entry = object_with(entry, "library", json_boolean(!(option->flags & COMMAND_ONLY)));
    return object_with(entry, "help", json_string(option->help));
}

saep_status saep_options_describe(char **json, saep_error *error) {
    json_t *options = json_array(), *presets = json_object();
    const char *group = NULL;
    for (size_t i = 0; i < option_count; i++) {
        group = option_table[i].group ? option_table[i].group : group;
        options = array_with(options, describe_option(&option_table[i], group));
    }
    for (size_t i = 0; preset_at(i); i++) {
        json_t *values = json_object();
        for (const struct preset_value *entry = preset_at(i)->values; entry->option; entry++)
            values = object_with(values, entry->option, json_string(entry->value));
        presets = object_with(presets, preset_name(i), values);
    }
    return answer_json(
        object_with(object_with(json_object(), "options", options), "presets", presets), json,
        error);
}
