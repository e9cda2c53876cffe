/* A program's dense, convolutional and depthwise steps, laid out again for this processor's
 * vectors. They give the bits of runtime/. */
#ifndef SAEP_EXPORT_INTEGER_VECTOR_STEPS_H
#define SAEP_EXPORT_INTEGER_VECTOR_STEPS_H

#include "export/integer/program.h"
#include "kernels/integer.h"

struct vector_step {
    enum code code;
    struct mark start, end; /* of its constants, after the word that names it */
    /* The rest is read from those. */
    const struct integer_kernels *kernels;
    struct integer_layer layer;
    int32_t source, added; /* places */
    /* The source's lines, and where they go in its padded copy. */
    size_t lines, line, padded_line, corner, padded_size;
    void *memory;
};

/* Completes the program's steps, once its rooms are placed. False without memory. */
bool vector_steps_prepare(struct program *program);
void vector_steps_free(struct program *program);

/* `scratch` has the program's `scratch` values. */
void vector_step_run(const struct vector_step *step, const int16_t *in, const int16_t *added,
                     int16_t *out, int16_t *scratch);

#endif
