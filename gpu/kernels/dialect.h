/* The differences between CUDA and OpenCL C, and what all kernels share. */
#ifdef __CUDACC__
#define KERNEL static __global__ __launch_bounds__(GROUP_THREADS, 6)
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__ __align__(16)
#define BARRIER() __syncthreads()
#define THREAD ((word)threadIdx.x)
#define GROUP ((word)blockIdx.x)
#define BITS_OF __float_as_uint
#define FLOAT_OF __uint_as_float
/* Several loads are then on their way at once. */
#define UNROLL_SOME _Pragma("unroll 8")
#define UNROLL_FEW _Pragma("unroll 3")
typedef unsigned long long wide;
#else
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_THREADS, 1, 1)))
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local __attribute__((aligned(16)))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define THREAD ((word)get_local_id(0))
#define GROUP ((word)get_group_id(0))
#define BITS_OF as_uint
#define FLOAT_OF as_float
#define UNROLL_SOME
#define UNROLL_FEW
typedef ulong wide;
#endif

#define UNROLL _Pragma("unroll")
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define WITHIN(value, low, high) ((value) < (low) ? (low) : LESSER(value, high))

typedef GLOBAL float *floats;
typedef LOCAL const struct op *operation;

/* These read `memory`, and the last three `op`, where they are used. */
#define AT(type, address) ((GLOBAL type *)(memory + (address)))
#define INPUT(index) (memory + op->in[index])
#define CONTROL AT(struct control, op->control)
#define LIVE_ROWS (*AT(word, op->gate))

/* In local memory an op's fields need not be read again after each store. */
FUNCTION operation own_op(floats memory, word owners, LOCAL struct op *own) {
    if (THREAD < sizeof *own / sizeof(word))
        ((LOCAL word *)own)[THREAD] = AT(word, AT(word, owners)[GROUP])[THREAD];
    BARRIER();
    return own;
}

/* A NaN passes, so that divergence is seen. */
FUNCTION float relu(float x) {
    return x < 0 ? 0 : x;
}

/* The library's random numbers (base/random.h), so that a job draws the same rows, shifts and
 * dropout on every back end. */
FUNCTION wide scramble(wide x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9UL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebUL;
    return x ^ (x >> 31);
}

FUNCTION wide keyed(wide key, wide value) {
    return scramble(scramble(key + 0x9e3779b97f4a7c15UL) + value * 0x9e3779b97f4a7c15UL);
}

FUNCTION word keyed_below(wide key, wide counter, word bound) {
    return (word)(((keyed(key, counter) >> 32) * bound) >> 32);
}

FUNCTION wide joined(word low, word high) {
    return (wide)high << 32 | low;
}
