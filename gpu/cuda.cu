/* The CUDA host. It uses the first visible device, and replays each program as a graph. */
#include "cublas.cuh"
#include "host.h"
#include "kernels/all.h"

#include <cuda_runtime.h>
#include <stdlib.h>

/* Graphs and the driver need some of the free memory too. */
static const double USABLE_SHARE = 0.9;

/* The launches of one level go to this many streams in turn. */
enum { BRANCHES = 6 };

struct branch {
    cudaStream_t stream;
    cudaEvent_t event;
    void *workspace; /* the library's */
};

struct host {
    struct branch branches[BRANCHES];
    cudaStream_t stream; /* the first branch's */
    struct library library;
    float *memory;
    cudaGraphExec_t graphs[PROGRAM_COUNT];
};

static saep_status checked(cudaError_t code, const char *doing, saep_error *error) {
    if (code == cudaSuccess)
        return SAEP_OK;
    cudaGetLastError(); /* or the next launch would be blamed for it */
    return REFUSE(error, code == cudaErrorMemoryAllocation ? SAEP_NO_MEMORY : SAEP_UNAVAILABLE,
                  "CUDA failed while %s: %s", doing, cudaGetErrorString(code));
}

static saep_status host_open(struct host **host, char *name, size_t name_size, saep_error *error) {
    if (!(*host = (struct host *)calloc(1, sizeof **host)))
        return REFUSE(error, SAEP_NO_MEMORY, "out of memory");
    int count = 0;
    const cudaError_t code = cudaGetDeviceCount(&count);
    if (code == cudaErrorInsufficientDriver || code == cudaErrorStubLibrary)
        return REFUSE(error, SAEP_UNAVAILABLE, "no NVIDIA driver for CUDA %d is installed",
                      CUDART_VERSION / 1000);
    if (code == cudaErrorNoDevice || (code == cudaSuccess && count == 0))
        return REFUSE(error, SAEP_UNAVAILABLE,
                      "no CUDA device was found; see nvidia-smi and CUDA_VISIBLE_DEVICES");
    TRY(checked(code, "looking for a device", error));
    cudaDeviceProp properties;
    TRY(checked(cudaGetDeviceProperties(&properties, 0), "asking for the device's name", error));
    snprintf(name, name_size, "%s", properties.name);
    return SAEP_OK;
}

static saep_status host_prepare(struct host *host, size_t *bytes, bool *multiplies,
                                saep_error *error) {
    for (struct branch &branch : host->branches) {
        TRY(checked(cudaStreamCreateWithFlags(&branch.stream, cudaStreamNonBlocking),
                    "opening the device", error));
        TRY(checked(cudaEventCreateWithFlags(&branch.event, cudaEventDisableTiming),
                    "opening the device", error));
    }
    host->stream = host->branches->stream;
    *multiplies = library_open(&host->library);
    for (struct branch &branch : host->branches)
        if (*multiplies)
            TRY(checked(cudaMalloc(&branch.workspace, WORKSPACE_BYTES), "allocating", error));
    /* This also loads them, which is better not left until a stream is being captured. */
    cudaFuncAttributes attributes;
    TRY(checked(cudaFuncGetAttributes(&attributes, draw), "loading a kernel", error));
    TRY(checked(cudaFuncGetAttributes(&attributes, map), "loading a kernel", error));
    TRY(checked(cudaFuncGetAttributes(&attributes, multiply), "loading a kernel", error));
    size_t available, total;
    TRY(checked(cudaMemGetInfo(&available, &total), "asking for the device's memory", error));
    *bytes = (size_t)(USABLE_SHARE * (double)available);
    return SAEP_OK;
}

static void forget(struct host *host, int program) {
    if (host->graphs[program])
        cudaGraphExecDestroy(host->graphs[program]);
    host->graphs[program] = NULL;
}

static saep_status host_reserve(struct host *host, size_t bytes, saep_error *error) {
    if (host->memory) {
        cudaStreamSynchronize(host->stream);
        cudaFree(host->memory);
    }
    host->memory = NULL;
    for (int program = 0; program < PROGRAM_COUNT; program++)
        forget(host, program);
    if (bytes == 0)
        return SAEP_OK;
    void *memory;
    TRY(checked(cudaMalloc(&memory, bytes), "allocating", error));
    host->memory = (float *)memory;
    return checked(cudaMemsetAsync(memory, 0, bytes, host->stream), "clearing memory", error);
}

static void host_close(struct host *host) {
    if (!host)
        return;
    if (host->stream)
        host_reserve(host, 0, NULL);
    library_close(&host->library);
    for (struct branch &branch : host->branches) {
        if (branch.workspace)
            cudaFree(branch.workspace);
        if (branch.event)
            cudaEventDestroy(branch.event);
        if (branch.stream)
            cudaStreamDestroy(branch.stream);
    }
    free(host);
}

static saep_status copy(struct host *host, void *to, const void *from, size_t bytes,
                        cudaMemcpyKind kind, saep_error *error) {
    TRY(checked(cudaMemcpyAsync(to, from, bytes, kind, host->stream), "copying", error));
    return checked(cudaStreamSynchronize(host->stream), "running kernels or copying", error);
}

static saep_status host_write(struct host *host, word at, const void *from, size_t bytes,
                              saep_error *error) {
    return copy(host, host->memory + at, from, bytes, cudaMemcpyHostToDevice, error);
}

static saep_status host_read(struct host *host, word at, void *to, size_t bytes,
                             saep_error *error) {
    return copy(host, to, host->memory + at, bytes, cudaMemcpyDeviceToHost, error);
}

static saep_status start(struct host *host, const struct launch *launch,
                         const struct branch *branch, saep_error *error) {
    void (*const kernels[KERNEL_LIBRARY])(float *, word) = {draw, map, multiply};
    if (launch->kernel == KERNEL_LIBRARY)
        return library_multiply(&host->library, &launch->product, host->memory, branch->workspace,
                                branch->stream, error);
    word owners = launch->owners;
    void *arguments[] = {&host->memory, &owners};
    return checked(cudaLaunchKernel((const void *)kernels[launch->kernel], dim3(launch->groups),
                                    dim3(GROUP_THREADS), arguments, 0, branch->stream),
                   "launching a kernel", error);
}

static saep_status follow(const struct branch *later, const struct branch *earlier,
                          saep_error *error) {
    TRY(checked(cudaEventRecord(earlier->event, earlier->stream), "recording a graph", error));
    return checked(cudaStreamWaitEvent(later->stream, earlier->event, 0), "recording a graph",
                   error);
}

static saep_status start_levels(struct host *host, const struct launch *launches, size_t count,
                                saep_error *error) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && launches[end].level == launches[first].level)
            end++;
        const size_t used = MIN(end - first, (size_t)BRANCHES);
        for (size_t i = 1; i < used; i++)
            TRY(follow(&host->branches[i], host->branches, error));
        for (size_t i = first; i < end; i++)
            TRY(start(host, &launches[i], &host->branches[(i - first) % used], error));
        for (size_t i = 1; i < used; i++)
            TRY(follow(host->branches, &host->branches[i], error));
    }
    return SAEP_OK;
}

static saep_status host_record(struct host *host, enum program program,
                               const struct launch *launches, size_t count, saep_error *error) {
    forget(host, program);
    /* The library loads its kernels at their first use. A product alone changes no weight. */
    for (size_t i = 0; i < count; i++)
        if (launches[i].kernel == KERNEL_LIBRARY)
            TRY(start(host, &launches[i], host->branches, error));
    TRY(checked(cudaStreamBeginCapture(host->stream, cudaStreamCaptureModeRelaxed),
                "recording a graph", error));
    const saep_status status = start_levels(host, launches, count, error);
    cudaGraph_t graph = NULL;
    cudaError_t code = cudaStreamEndCapture(host->stream, &graph); /* even after a failure */
    if (status == SAEP_OK && code == cudaSuccess)
        code = cudaGraphInstantiateWithFlags(&host->graphs[program], graph, 0);
    if (graph)
        cudaGraphDestroy(graph);
    return status == SAEP_OK ? checked(code, "recording a graph", error) : status;
}

static saep_status host_replay(struct host *host, enum program program, word times,
                               saep_error *error) {
    for (word i = 0; i < times; i++)
        TRY(checked(cudaGraphLaunch(host->graphs[program], host->stream), "launching a graph",
                    error));
    return SAEP_OK;
}

extern "C" EXPORTED const struct plugin saep_plugin = {PLUGIN_VERSION, host_open,    host_close,
                                                       host_prepare,   host_reserve, host_write,
                                                       host_read,      host_record,  host_replay};
