/* What a plug-in provides: memory on a device, and launches of the kernels in gpu/kernels/. */
#ifndef SAEP_TRAIN_DEVICE_PLUGIN_H
#define SAEP_TRAIN_DEVICE_PLUGIN_H

#include "train/device/ops.h"

#include <saep.h>
#include <stdbool.h>

/* Raised with any change to this file or to ops.h. */
enum { PLUGIN_VERSION = 4 };

enum program { PROGRAM_STEP, PROGRAM_SWEEP, PROGRAM_COUNT };

/* Group g runs the op whose address is at `owners` + g. Launches come in the order of their levels,
 * and those of one level may run at once. */
struct launch {
    word kernel, level, groups, owners;
    struct op product; /* for KERNEL_LIBRARY, which has no groups and never rests */
};

struct host;

/* Calls take effect in order. `error` is never NULL. One thread at a time uses a host. */
struct plugin {
    int version;
    /* Finds the device and writes its name. Close the host even if this fails. */
    saep_status (*open)(struct host **host, char *name, size_t name_size, saep_error *error);
    void (*close)(struct host *host);
    /* Readies the kernels, and says how large the array may be and whether there is a library. */
    saep_status (*prepare)(struct host *host, size_t *bytes, bool *multiplies, saep_error *error);
    /* Replaces the array by one of zeros, or by none. Programs must then be recorded again. */
    saep_status (*reserve)(struct host *host, size_t bytes, saep_error *error);
    /* These two return once the bytes are copied. */
    saep_status (*write)(struct host *host, word at, const void *from, size_t bytes,
                         saep_error *error);
    saep_status (*read)(struct host *host, word at, void *to, size_t bytes, saep_error *error);
    /* The launches, at least one, are borrowed for as long as the program is replayed. */
    saep_status (*record)(struct host *host, enum program program, const struct launch *launches,
                          size_t count, saep_error *error);
    saep_status (*replay)(struct host *host, enum program program, word times, saep_error *error);
};

/* A plug-in exports `const struct plugin saep_plugin`, and nothing else. */
#define PLUGIN_SYMBOL "saep_plugin"

#endif
