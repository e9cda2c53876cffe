/* Signals: a .ts file, a sound, an array, a logger's table, or a set of them. An input that begins
 * with a line break lists the members of an archive. */
#include "io/load.h"
#include "packing.h"
#include "scratch.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    struct buffer file = {0};
    if (length && bytes[0] == '\n')
        pack_listed((struct span){(const char *)bytes + 1, length - 1}, &file);
    else
        buffer_add(&file, bytes, length);
    const char *path = scratch_file("data", file.bytes, file.length);
    buffer_free(&file);
    for (size_t window = 0; window <= 6; window += 6) {
        const struct read_settings settings = {
            .roles = {.task = TASK_ANOMALY, .task_given = true, .false_alarms = 0.01},
            .signal = true,
            .window = window,
            .stride = window / 2};
        struct raw raw;
        struct schema schema;
        struct dataset dataset;
        if (load_path(path, &settings, NULL, &raw, NULL, NULL) != SAEP_OK)
            continue;
        if (raw_infer(&raw, &settings.roles, NULL, &schema, &dataset, NULL) == SAEP_OK) {
            schema_free(&schema);
            dataset_free(&dataset);
        }
        raw_free(&raw);
    }
    return scratch_remove(NULL);
}
