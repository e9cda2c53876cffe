/* Running a model in integers only, and what that takes on a microcontroller. */
#ifndef SAEP_EXPORT_INTEGER_INTEGER_H
#define SAEP_EXPORT_INTEGER_INTEGER_H

#include "base/run.h"
#include "data/dataset.h"
#include "export/integer/program.h"
#include "model/model.h"

/* Both refuse what integers cannot do. The second reads no weight and only counts, so its program
 * cannot be run. Free it after a failure too. */
saep_status program_compile(const struct model *model, struct program *program, saep_error *error);
saep_status program_measure(const struct model *model, struct program *program, saep_error *error);
void program_free(struct program *program);

/* As predictor_dataset. */
saep_status program_dataset(const struct program *program, const struct model *model,
                            struct run *run, const struct dataset *dataset, float *results,
                            saep_error *error);

/* ---- footprint.c ---- */

/* Members run one after another, so they share their code and their RAM. */
struct footprint {
    double constants, operations;
    double shared_operations; /* the front end's, which are among those */
    uint32_t codes;
    uint32_t ends, arena, arrays[CODE_COUNT]; /* bytes: the first of the inputs and outputs */
};

saep_status footprint_of(const struct model *model, struct footprint *footprint, saep_error *error);
struct footprint footprint_join(struct footprint a, struct footprint b);

/* Upper bounds for one core, built with -Os. */
enum core { CORE_M0, CORE_M4, CORE_RV32, CORE_COUNT };
size_t footprint_code(uint32_t codes, enum core core);
size_t footprint_stack(const struct footprint *footprint, enum core core);

/* And for any of them. */
size_t footprint_most_code(uint32_t codes);
size_t footprint_ram(struct footprint footprint);

static inline size_t footprint_flash(struct footprint footprint) {
    return (size_t)footprint.constants + footprint_most_code(footprint.codes);
}

#endif
