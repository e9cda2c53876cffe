/* What commands ask of their call. */
#include "cli.h"

#include <stdarg.h>
#include <string.h>

saep_status fail(saep_error *error, saep_status status, const char *format, ...) {
    saep_error made = {.status = status}; /* the arguments may quote the old message */
    va_list values;
    va_start(values, format);
    vsnprintf(made.message, sizeof made.message, format, values);
    va_end(values);
    *error = made;
    return status;
}

const char *call_option(const struct call *call, const char *name) {
    return saep_options_get(call->options, name);
}

bool call_switch(const struct call *call, const char *name) {
    const char *value = call_option(call, name);
    return value && strcmp(value, "true") == 0;
}

saep_status call_answer(const struct call *call, char *json, json_t **report, saep_error *error) {
    *report = NULL;
    if (call->json)
        print_json(json);
    const saep_status status = call->json ? SAEP_OK : report_parse(json, report, error);
    saep_free(json);
    return status;
}
