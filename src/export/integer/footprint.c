/* The code's and the frames' bytes are the most that GCC 12 took at -Os, on any of the three cores.
 * tests/cli/test_integer.py holds them to what the linker and the emulators find. */
#include "export/integer/integer.h"
#include "net/cost.h"

#define BIT(name) (1U << CODE_##name)
#define DIVIDES (BIT(dates) | BIT(statistics) | BIT(signal) | BIT(mel))

/* Each is linked once, if any of these needs it. */
static const struct {
    uint32_t codes;
    size_t bytes;
} PIECES[] = {
    {~0U, 2000},
};

/* From a step's or an encoder's call down, without its arrays. */
static const size_t FRAMES[CODE_COUNT] = {0};
enum { ENTRY_FRAMES = 64, RUN_FRAMES = 64 };

size_t footprint_code(uint32_t codes) {
    size_t bytes = 0;
    for (size_t i = 0; i < COUNT_OF(PIECES); i++)
        bytes += codes & PIECES[i].codes ? PIECES[i].bytes : 0;
    return bytes;
}

static size_t whole_lines(size_t bytes) {
    return (bytes + 7) / 8 * 8;
}

size_t footprint_ram(struct footprint footprint) {
    return ENTRY_FRAMES + footprint.ends +
           MAX(footprint.encoding, RUN_FRAMES + footprint.arena + footprint.steps);
}

static size_t array_bytes(const struct program *program, enum code code) {
    const size_t frame = code == CODE_mel        ? program->mel_frame
                         : code == CODE_spectrum ? program->spectrum_frame
                                                 : 0;
    return 2 * frame * sizeof(int32_t) +
           (code == CODE_spectrum) * (frame / 2 + 1) * sizeof(uint64_t) +
           (code == CODE_convolution) * whole_lines(program->convolution_units * sizeof(int32_t)) +
           (code == CODE_forest) * whole_lines(program->forest_units * sizeof(int32_t));
}

/* A transform takes four multiplications for each butterfly. */
static double front_end_operations(const struct program *program, const struct schema *schema) {
    const double frame = (double)program->mel_frame;
    return frame > 0 ? schema->signal.frames * frame * (2 * ilogb(frame) + 3) : 0;
}

saep_status footprint_of(const struct model *model, struct footprint *footprint,
                         saep_error *error) {
    SCOPED(program_free) struct program program;
    TRY(program_measure(model, &program, error));
    size_t constants = 4 * program.end.word + 2 * program.end.half + program.end.byte;
    for (int i = 0; i < model->schema.class_count; i++)
        constants += strlen(model->schema.classes[i]) + 1;
    *footprint = (struct footprint){
        (double)constants,
        ceil(network_products(&model->network) + front_end_operations(&program, &model->schema)),
        program.codes,
        whole_lines(2 * program.outputs) +
            (model->schema.image.height ? 0 : whole_lines(2 * program.inputs)),
        .arena = whole_lines(2 * program.arena)};
    footprint->shared_operations = front_end_operations(&program, &model->schema);
    for (enum code code = CODE_end; code < CODE_COUNT; code++) {
        size_t *deepest = (int)code <= LAST_STEP ? &footprint->steps : &footprint->encoding;
        if (program_needs(&program, code))
            *deepest = MAX(*deepest, FRAMES[code] + array_bytes(&program, code));
    }
    return SAEP_OK;
}

struct footprint footprint_join(struct footprint a, struct footprint b) {
    return (struct footprint){a.constants + b.constants,
                              a.operations + b.operations -
                                  MIN(a.shared_operations, b.shared_operations),
                              a.codes | b.codes,
                              MAX(a.ends, b.ends),
                              MAX(a.arena, b.arena),
                              MAX(a.steps, b.steps),
                              MAX(a.encoding, b.encoding),
                              MAX(a.shared_operations, b.shared_operations)};
}
