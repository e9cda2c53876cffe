/* A GPU as a back end. The plug-in, loaded at run time, holds the kernels and talks to the driver;
 * all the planning is here. docs/reference/gpu.md has the design. */
#ifndef SAEP_TRAIN_DEVICE_DEVICE_H
#define SAEP_TRAIN_DEVICE_DEVICE_H

#include "train/backend.h"

/* One thread at a time may use it. */
struct device {
    const struct plugin *plugin;
    struct host *host;
    enum backend_kind kind;
    char name[256];       /* of the hardware */
    size_t words;         /* that a group of jobs may take */
    double large_product; /* the multiplications from which its library takes a product */
    bool rounds;          /* its library multiplies in bfloat16 too */
};

/* device_find only loads the plug-in and names the hardware. device_open also readies the kernels,
 * and refuses a device that disagrees with the processor; for BACKEND_CPU it gives NULL. */
saep_status device_find(enum backend_kind kind, struct device **device, saep_error *error);
saep_status device_open(enum backend_kind kind, struct device **device, saep_error *error);
void device_close(struct device *device); /* NULL is fine */

saep_status device_self_check(struct device *device, saep_error *error);

/* Lets large products go to the host's library, as far as that agrees with the processor. */
void device_try_library(struct device *device);

/* As cpu_run_jobs, which it is for a NULL device. Jobs that fit in memory together form a group,
 * and share their launches. */
saep_status backend_run_jobs(struct device *device, struct run *run, const struct job_batch *batch,
                             saep_error *error);

#endif
