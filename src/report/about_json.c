/* What the library says about itself: its version, the machine and the options. */
#include "base/machine.h"
#include "kernels/isa.h"
#include "options/table.h"
#include "report/reports.h"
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
        hardware = object_with(hardware, backend_name(kind),
                               name_json(device ? device->name : why.message));
        device_close(device);
    }
    return object_with(object_with(info, "devices", devices), "hardware", hardware);
}

json_t *info_json(void) {
    json_t *isas = json_array();
    for (int isa = 0; isa < ISA_COUNT; isa++)
        if (isa_supported(isa))
            isas = array_with(isas, json_string(isa_name(isa)));
    return with_devices(json_pack("{ss ss so si sI}", "version", SAEP_VERSION, "isa",
                                  isa_name(isa_current()), "isas", isas, "threads", machine_cores(),
                                  "memory", (json_int_t)MIN(machine_memory(), SIZE_MAX / 2)));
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
    return json_pack("{ss ss so so so ss so sb ss}", "name", option->name, "type",
                     types[option->type], "value", name_json(value), "default",
                     name_json(option_text(NULL, option->name)), "choices", choices, "group", group,
                     "commands", commands, "library", !(option->flags & COMMAND_ONLY), "help",
                     option->help);
}

json_t *options_json(void) {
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
    return json_pack("{so so}", "options", options, "presets", presets);
}
