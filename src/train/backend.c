#include "train/backend.h"

#include "base/machine.h"

#include <string.h>

const char *backend_name(enum backend_kind kind) {
    static const char *const NAMES[BACKEND_COUNT] = {"cpu", "cuda", "opencl"};
    return NAMES[kind];
}

saep_status backend_find(const char *name, enum backend_kind *kind, saep_error *error) {
    for (*kind = BACKEND_CPU; *kind < BACKEND_COUNT; (*kind)++)
        if (!name || strcmp(name, backend_name(*kind)) == 0)
            return SAEP_OK;
    return FAIL(error, SAEP_UNAVAILABLE, "there is no %s back end; use --device cpu", name);
}

static saep_status keep(void *results, size_t index, struct job_result *result, saep_error *error) {
    (void)error;
    ((struct job_result **)results)[index] = result;
    return SAEP_OK;
}

struct job_batch batch_into(const struct job *const *jobs, size_t count,
                            struct job_result **results) {
    return (struct job_batch){jobs, count, .finished = keep, .context = (void *)results};
}

double batch_deadline(const struct job_batch *batch, size_t first, size_t count, size_t stride) {
    const double now = machine_seconds();
    if (batch->deadline <= now)
        return batch->deadline;
    double own = 0, all = 0;
    for (size_t i = first; i < batch->count; i += stride) {
        all += MAX(job_work(batch->jobs[i]), 1);
        own = i < first + count ? all : own;
    }
    return now + (batch->deadline - now) * own / all;
}
