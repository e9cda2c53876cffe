/* Large products through cuBLASLt. It is loaded at run time, so that the plug-in needs only the
 * driver; without it, our own kernel takes every product. */
#ifndef SAEP_GPU_CUBLAS_CUH
#define SAEP_GPU_CUBLAS_CUH

#include "host.h"

#include <cublasLt.h>
#include <dlfcn.h>

enum { WORKSPACE_BYTES = 32 << 20 };

#define LIBRARY_FUNCTIONS(ROW)                                                                     \
    ROW(Create)                                                                                    \
    ROW(Destroy)                                                                                   \
    ROW(MatmulDescInit_internal)                                                                   \
    ROW(MatmulDescSetAttribute)                                                                    \
    ROW(MatrixLayoutInit_internal)                                                                 \
    ROW(MatrixLayoutSetAttribute)                                                                  \
    ROW(MatmulPreferenceInit_internal)                                                             \
    ROW(MatmulPreferenceSetAttribute)                                                              \
    ROW(MatmulAlgoGetHeuristic)                                                                    \
    ROW(Matmul)

struct library {
#define LIBRARY_FIELD(name) decltype(&cublasLt##name) name;
    LIBRARY_FUNCTIONS(LIBRARY_FIELD)
    cublasLtHandle_t handle;
};

static bool library_open(struct library *library) {
    char name[32];
    snprintf(name, sizeof name, "libcublasLt.so.%d", CUBLAS_VER_MAJOR);
    void *file = dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!file)
        return false;
    bool whole = true;
#define LIBRARY_FIND(name)                                                                         \
    whole &= (library->name = (decltype(library->name))dlsym(file, "cublasLt" #name)) != NULL;
    LIBRARY_FUNCTIONS(LIBRARY_FIND)
    dlclose(file);
    return whole && library->Create(&library->handle) == CUBLAS_STATUS_SUCCESS;
}

static void library_close(const struct library *library) {
    if (library->handle)
        library->Destroy(library->handle);
}

#define LIBRARY_TRY(call)                                                                          \
    do {                                                                                           \
        const cublasStatus_t code = library->call;                                                 \
        if (code != CUBLAS_STATUS_SUCCESS)                                                         \
            return REFUSE(error, SAEP_UNAVAILABLE, "cuBLASLt failed with status %d", (int)code);   \
    } while (0)

#define LIBRARY_SET(kind, object, attribute, type, value)                                          \
    do {                                                                                           \
        const type setting = (value);                                                              \
        LIBRARY_TRY(kind##SetAttribute(object, attribute, &setting, sizeof setting));              \
    } while (0)

/* cuBLAS stores columns one after another, so it sees our matrices transposed. */
struct matrix {
    word at, narrow, height, width, pitch, part_stride;
};

static struct matrix factor_of(const struct op *op, int which) {
    const struct op_product *p = &op->product;
    const struct operand *own = which ? &p->b : &p->a;
    const word outer = which ? p->columns : p->rows;
    return {op->in[which],
            op->narrow_in,
            own->by_depth ? p->part_depth : outer,
            own->by_depth ? outer : p->part_depth,
            (own->by_depth ? own->outer : own->depth).stride,
            p->part_depth * own->depth.stride};
}

/* The largest power of two, up to 256, that divides its addresses. */
static uint32_t alignment_of(struct matrix m) {
    const uint32_t bytes = 256 | 4 * m.at | (m.narrow ? 2 : 4) * (m.pitch | m.part_stride);
    return bytes & -bytes;
}

/* Computes the transpose of the product: b' a'. */
static saep_status library_multiply(const struct library *library, const struct op *op,
                                    float *memory, void *workspace, cudaStream_t stream,
                                    saep_error *error) {
    const struct op_product *p = &op->product;
    const struct matrix out = {op->out, op->narrow_out, p->columns,
                               p->rows, p->columns,     op->part_stride};
    const struct matrix matrices[] = {factor_of(op, 1), factor_of(op, 0), out, out};
    const cublasLtMatmulPreferenceAttributes_t alignments[] = {
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES};
    cublasLtMatrixLayoutOpaque_t layouts[4];
    cublasLtMatmulPreferenceOpaque_t wishes;
    LIBRARY_TRY(MatmulPreferenceInit_internal(&wishes, sizeof wishes));
    LIBRARY_SET(MatmulPreference, &wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t,
                WORKSPACE_BYTES);
    /* The other ways to add up its own parts would round them, or use atomic operations. */
    LIBRARY_SET(MatmulPreference, &wishes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, uint32_t,
                CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    for (int i = 0; i < 4; i++) {
        const struct matrix m = matrices[i];
        LIBRARY_TRY(MatrixLayoutInit_internal(&layouts[i], sizeof layouts[i],
                                              m.narrow ? CUDA_R_16BF : CUDA_R_32F, m.height,
                                              m.width, m.pitch));
        LIBRARY_SET(MatrixLayout, &layouts[i], CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, int32_t,
                    (int32_t)op->parts);
        LIBRARY_SET(MatrixLayout, &layouts[i], CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t,
                    op->parts > 1 ? m.part_stride : 0);
        LIBRARY_SET(MatmulPreference, &wishes, alignments[i], uint32_t, alignment_of(m));
    }
    cublasLtMatmulDescOpaque_t how;
    LIBRARY_TRY(MatmulDescInit_internal(&how, sizeof how,
                                        p->rough && !op->narrow_in ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                   : CUBLAS_COMPUTE_32F,
                                        CUDA_R_32F));
    LIBRARY_SET(MatmulDesc, &how, CUBLASLT_MATMUL_DESC_TRANSA, int32_t,
                p->b.by_depth ? CUBLAS_OP_T : CUBLAS_OP_N);
    LIBRARY_SET(MatmulDesc, &how, CUBLASLT_MATMUL_DESC_TRANSB, int32_t,
                p->a.by_depth ? CUBLAS_OP_N : CUBLAS_OP_T);
    if (op->in[2]) {
        LIBRARY_SET(MatmulDesc, &how, CUBLASLT_MATMUL_DESC_EPILOGUE, uint32_t,
                    p->relu ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS);
        LIBRARY_SET(MatmulDesc, &how, CUBLASLT_MATMUL_DESC_BIAS_POINTER, void *,
                    memory + op->in[2]);
    }
    cublasLtMatmulHeuristicResult_t best;
    int found = 0;
    LIBRARY_TRY(MatmulAlgoGetHeuristic(library->handle, &how, &layouts[0], &layouts[1], &layouts[2],
                                       &layouts[3], &wishes, 1, &best, &found));
    const float one = 1, zero = 0;
    LIBRARY_TRY(Matmul(library->handle, &how, &one, memory + op->in[1], &layouts[0],
                       memory + op->in[0], &layouts[1], &zero, memory + op->out, &layouts[2],
                       memory + op->out, &layouts[3], found ? &best.algo : NULL, workspace,
                       WORKSPACE_BYTES, stream));
    return SAEP_OK;
}

#endif
