/* Options, and what the library says about itself. */
#include "options/options.h"

#include "api/checks.h"
#include "base/machine.h"
#include "kernels/isa.h"
#include "report/reports.h"

saep_status saep_info(char **json, saep_error *error) {
    REQUIRE_PLACE(json);
    TRY(isa_check(error));
    return answer_json(info_json(), json, error);
}

int saep_usable_cores(void) {
    return machine_cores();
}

saep_status saep_options_describe(char **json, saep_error *error) {
    REQUIRE_PLACE(json);
    return answer_json(options_json(), json, error);
}

saep_status saep_options_create(saep_options **options, saep_error *error) {
    REQUIRE_PLACE(options);
    return options_copy(NULL, options, error);
}

void saep_options_free(saep_options *options) {
    options_free(options);
}

saep_status saep_options_set(saep_options *options, const char *name, const char *value,
                             saep_error *error) {
    REQUIRE(options && name);
    return option_set(options, name, value, error);
}

const char *saep_options_get(const saep_options *options, const char *name) {
    return option_text(options, name);
}

void saep_options_observe(saep_options *options, saep_observer observer, void *user) {
    options->running.observer = observer;
    options->running.user = user;
}

void saep_options_set_dispatcher(saep_options *options, saep_dispatcher dispatcher, void *user) {
    options->dispatcher = dispatcher;
    options->dispatcher_user = user;
}
