/* The OpenCL 1.2 host. */
#define CL_TARGET_OPENCL_VERSION 120
#include "host.h"
#include "kernel_text.h"

#include <CL/cl.h>
#include <stdlib.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64 };

struct host {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernels[KERNEL_LIBRARY];
    cl_mem memory;
    const struct launch *launches[PROGRAM_COUNT];
    size_t launch_counts[PROGRAM_COUNT];
};

static saep_status checked(cl_int code, const char *doing, saep_error *error) {
    if (code == CL_SUCCESS)
        return SAEP_OK;
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY)
        return REFUSE(error, SAEP_NO_MEMORY, "OpenCL ran out of memory while %s", doing);
    return REFUSE(error, SAEP_UNAVAILABLE, "OpenCL failed with error %d while %s", code, doing);
}

/* GPUs come first. */
static cl_uint list_devices(cl_device_id *devices) {
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR,
                                    CL_DEVICE_TYPE_CPU};
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0, count = 0, found;
    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    for (size_t type = 0; type < COUNT_OF(types); type++)
        for (cl_uint i = 0; i < MIN(platform_count, MOST_PLATFORMS); i++)
            if (clGetDeviceIDs(platforms[i], types[type], MOST_DEVICES - count, devices + count,
                               &found) == CL_SUCCESS)
                count = MIN(count + found, MOST_DEVICES);
    return count;
}

static saep_status host_open(struct host **host, char *name, size_t name_size, saep_error *error) {
    if (!(*host = calloc(1, sizeof **host)))
        return REFUSE(error, SAEP_NO_MEMORY, "out of memory");
    cl_device_id devices[MOST_DEVICES];
    const cl_uint count = list_devices(devices);
    if (count == 0)
        return REFUSE(error, SAEP_UNAVAILABLE,
                      "no OpenCL device was found; install the card's OpenCL driver");
    const char *wanted = getenv("SAEP_OPENCL_DEVICE");
    char *end = NULL;
    const unsigned long index = wanted ? strtoul(wanted, &end, 10) : 0;
    if (index >= count || (end && *end))
        return REFUSE(error, SAEP_UNAVAILABLE, "SAEP_OPENCL_DEVICE must be a number from 0 to %u",
                      count - 1);
    (*host)->device = devices[index];
    return checked(clGetDeviceInfo(devices[index], CL_DEVICE_NAME, name_size, name, NULL),
                   "asking for the device's name", error);
}

static saep_status compile(struct host *host, saep_error *error) {
    const char *texts[COUNT_OF(EMBEDDED)];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        texts[i] = EMBEDDED[i].text;
    cl_int code;
    host->program = clCreateProgramWithSource(host->context, COUNT_OF(texts), texts, NULL, &code);
    TRY(checked(code, "reading the kernels", error));
    code = clBuildProgram(host->program, 1, &host->device, "-cl-std=CL1.2 -cl-denorms-are-zero -w",
                          NULL, NULL);
    if (code != CL_BUILD_PROGRAM_FAILURE)
        return checked(code, "compiling the kernels", error);
    size_t size = 0;
    clGetProgramBuildInfo(host->program, host->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(host->program, host->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    REFUSE(error, SAEP_UNAVAILABLE, "the OpenCL driver cannot compile the kernels: %s",
           log ? log : "");
    free(log);
    return SAEP_UNAVAILABLE;
}

static saep_status host_prepare(struct host *host, size_t *bytes, bool *multiplies,
                                saep_error *error) {
    static const char *const NAMES[KERNEL_LIBRARY] = {"draw", "map", "multiply"};
    cl_int code;
    host->context = clCreateContext(NULL, 1, &host->device, NULL, NULL, &code);
    TRY(checked(code, "opening the device", error));
    host->queue = clCreateCommandQueue(host->context, host->device, 0, &code);
    TRY(checked(code, "making a queue", error));
    TRY(compile(host, error));
    for (int i = 0; i < KERNEL_LIBRARY; i++) {
        host->kernels[i] = clCreateKernel(host->program, NAMES[i], &code);
        TRY(checked(code, "loading a kernel", error));
    }
    *multiplies = false;
    cl_ulong most = 0;
    code = clGetDeviceInfo(host->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof most, &most, NULL);
    *bytes = (size_t)MIN(most, SIZE_MAX);
    return checked(code, "asking for the device's memory", error);
}

static saep_status host_reserve(struct host *host, size_t bytes, saep_error *error) {
    if (host->memory) {
        clFinish(host->queue);
        clReleaseMemObject(host->memory);
    }
    host->memory = NULL;
    if (bytes == 0)
        return SAEP_OK;
    const word zero = 0;
    cl_int code;
    host->memory = clCreateBuffer(host->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    if (code == CL_SUCCESS)
        code = clEnqueueFillBuffer(host->queue, host->memory, &zero, sizeof zero, 0, bytes, 0, NULL,
                                   NULL);
    for (int i = 0; code == CL_SUCCESS && i < KERNEL_LIBRARY; i++)
        code = clSetKernelArg(host->kernels[i], 0, sizeof(cl_mem), &host->memory);
    return checked(code == CL_SUCCESS ? clFinish(host->queue) : code, "allocating", error);
}

static void host_close(struct host *host) {
    if (!host)
        return;
    host_reserve(host, 0, NULL);
    for (int i = 0; i < KERNEL_LIBRARY && host->kernels[i]; i++)
        clReleaseKernel(host->kernels[i]);
    if (host->program)
        clReleaseProgram(host->program);
    if (host->queue)
        clReleaseCommandQueue(host->queue);
    if (host->context)
        clReleaseContext(host->context);
    free(host);
}

static saep_status host_write(struct host *host, word at, const void *from, size_t bytes,
                              saep_error *error) {
    return checked(clEnqueueWriteBuffer(host->queue, host->memory, CL_TRUE, at * sizeof(word),
                                        bytes, from, 0, NULL, NULL),
                   "copying to the device", error);
}

static saep_status host_read(struct host *host, word at, void *to, size_t bytes,
                             saep_error *error) {
    return checked(clEnqueueReadBuffer(host->queue, host->memory, CL_TRUE, at * sizeof(word), bytes,
                                       to, 0, NULL, NULL),
                   "copying from the device", error);
}

static saep_status host_record(struct host *host, enum program program,
                               const struct launch *launches, size_t count, saep_error *error) {
    (void)error;
    host->launches[program] = launches;
    host->launch_counts[program] = count;
    return SAEP_OK;
}

static saep_status host_replay(struct host *host, enum program program, word times,
                               saep_error *error) {
    const size_t count = host->launch_counts[program], threads = GROUP_THREADS;
    for (size_t i = 0; i < times * count; i++) {
        const struct launch *launch = &host->launches[program][i % count];
        cl_kernel kernel = host->kernels[launch->kernel];
        const size_t all = launch->groups * threads;
        cl_int code = clSetKernelArg(kernel, 1, sizeof launch->owners, &launch->owners);
        if (code == CL_SUCCESS)
            code =
                clEnqueueNDRangeKernel(host->queue, kernel, 1, NULL, &all, &threads, 0, NULL, NULL);
        TRY(checked(code, "launching a kernel", error));
    }
    return SAEP_OK;
}

EXPORTED const struct plugin saep_plugin = {PLUGIN_VERSION, host_open,    host_close,
                                            host_prepare,   host_reserve, host_write,
                                            host_read,      host_record,  host_replay};
