#include "base/machine.h"

#include "base/status.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { MAX_CPUS = 8192 };

/* Nothing here allocates, so the answers do not change when memory is short. */
static bool read_small_file(const char *folder, const char *name, char *text, size_t size) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
        return false;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const ssize_t length = read(file, text, size - 1);
    close(file);
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

/* The file's first or second word. "max", -1 and no file all mean no limit. */
static double read_limit(const char *folder, const char *name, int word) {
    char text[64];
    if (!read_small_file(folder, name, text, sizeof text))
        return INFINITY;
    const char *start = word == 0 ? text : strchr(text, ' ');
    const long long value = start ? strtoll(start, NULL, 10) : 0;
    return value > 0 ? (double)value : INFINITY;
}

static void tighten(struct cgroup_limits *limits, const char *folder, bool version2) {
    const double quota = read_limit(folder, version2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    const double period = read_limit(folder, version2 ? "cpu.max" : "cpu.cfs_period_us", version2);
    const double bytes = read_limit(folder, version2 ? "memory.max" : "memory.limit_in_bytes", 0);
    if (isfinite(period))
        limits->cores = fmin(limits->cores, quota / period);
    /* Past memory.high a process is not killed, but throttled until it all but stops. */
    limits->bytes = fmin(limits->bytes, fmin(bytes, read_limit(folder, "memory.high", 0)));
}

/* Going up to the mount point also covers a container, which mounts its own group there. */
static void tighten_upwards(struct cgroup_limits *limits, const char *root, const char *controllers,
                            const char *group) {
    char folder[PATH_MAX];
    const int length =
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, group);
    if (length >= (int)sizeof folder)
        return;
    const char *mount_end = folder + length - strlen(group);
    for (char *end = folder + length; end && end >= mount_end; end = strrchr(folder, '/')) {
        *end = '\0';
        tighten(limits, folder, controllers[0] == '\0');
    }
}

struct cgroup_limits machine_cgroup_limits(const char *root) {
    struct cgroup_limits limits = {INFINITY, INFINITY};
    char text[4096];
    if (!read_small_file(root, "proc/self/cgroup", text, sizeof text))
        return limits;
    /* Each line is ID:CONTROLLERS:GROUP; version 2 names no controller. */
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        if (!controllers[0] || strstr(controllers, "cpu") || strstr(controllers, "memory"))
            tighten_upwards(&limits, root, controllers, group);
        /* Older kernels list the pair in another order than its folder's name has. */
        if (strcmp(controllers, "cpuacct,cpu") == 0)
            tighten_upwards(&limits, root, "cpu,cpuacct", group);
    }
    return limits;
}

int machine_cores(void) {
    cpu_set_t mask[MAX_CPUS / CPU_SETSIZE];
    const double allowed = sched_getaffinity(0, sizeof mask, mask) == 0
                               ? CPU_COUNT_S(sizeof mask, mask)
                               : (double)sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmax(1, fmin(allowed, ceil(machine_cgroup_limits("").cores)));
}

size_t machine_memory(void) {
    double bytes = fmin((double)(SIZE_MAX / 2), machine_cgroup_limits("").bytes);
    const long pages = sysconf(_SC_PHYS_PAGES);
    if (pages > 0)
        bytes = fmin(bytes, (double)pages * (double)sysconf(_SC_PAGESIZE));
    static const int resources[] = {RLIMIT_AS, RLIMIT_DATA};
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        struct rlimit limit;
        if (getrlimit(resources[i], &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
            bytes = fmin(bytes, (double)limit.rlim_cur);
    }
    return (size_t)bytes;
}

double machine_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
