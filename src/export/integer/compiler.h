/* What the parts of the compiler share. A failure sticks, and is reported at the end. */
#ifndef SAEP_EXPORT_INTEGER_COMPILER_H
#define SAEP_EXPORT_INTEGER_COMPILER_H

#include "export/integer/integer.h"

/* As in runtime/fixed.h. */
enum { FULL = 32767, AT_INPUT = -1, AT_OUTPUT = -2, NOWHERE = -3 };
enum { PEAK_BITS = 14, LOGIT_BITS = 8, MOST_FIXED = 1 << 29 };

/* Some of the arena, for the steps from `born` to `last`. */
struct room {
    size_t size, offset;
    int born, last;
    int donor;   /* a source that it may overlap, if that is not read again, */
    size_t lead; /* so long as it begins this far before it */
};

struct value {
    int room;            /* or one of those above */
    double unit;         /* what 1 stands for */
    const int8_t *finer; /* if not NULL, each channel has so many more fraction bits */
};

static inline int finer_bits(const int8_t *finer, size_t channel) {
    return finer ? finer[channel] : 0;
}

/* An output is gain * (the heads' weighted sum) + constant, in its own integers. */
struct output {
    double gain, constant;
};

struct compiler {
    const struct model *model;
    struct program *program;
    bool counting; /* nothing is stored, and no weight is read */
    const char *refusal;
    bool failed; /* for lack of memory */
    int steps;
    struct buffer rooms, uses;
    struct value input, *values; /* the second by layer */
    struct output *outputs;
    int8_t finer[MOST_INTEGER_UNITS];
    double
        *loads; /* by layer: the largest sum of the sizes of the weights that a unit reads it by */
};

/* ---- tape.c ---- */

void put_word(struct compiler *compiler, double value);
void put_half(struct compiler *compiler, double value);
void put_byte(struct compiler *compiler, double value);
#define PUT_WORDS(compiler, ...)                                                                   \
    put_words(compiler, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))
void put_words(struct compiler *compiler, const double *values, size_t count);
/* For `scaled`. It must be below MOST_RATIO. */
#define MOST_RATIO 1.999
void put_ratio(struct compiler *compiler, double ratio);
void put_cosines(struct compiler *compiler, size_t frame);
/* While counting, stands for so many of each and gives true. */
bool put_blanks(struct compiler *compiler, struct mark counts);

int new_room(struct compiler *compiler, size_t size);
void put_step(struct compiler *compiler, enum code code, int room);
void put_place(struct compiler *compiler, int room);
static inline struct room *room_at(const struct compiler *compiler, int room) {
    return (struct room *)compiler->rooms.bytes + room;
}
/* `room` may overlap `donor`, if that is not read again, so long as it begins `lead` before it. */
void allow_overlap(struct compiler *compiler, int room, int donor, size_t lead);
/* Gives the rooms their offsets, and the words that name them too. */
void place_rooms(struct compiler *compiler);

/* The power of two in which a size has at most PEAK_BITS. */
static inline double unit_for(double size) {
    int exponent;
    frexp(MAX(size, 1e-30) * (1 - 1e-9), &exponent);
    return ldexp(1, exponent - PEAK_BITS);
}

static inline double size_of_reach(int reach) {
    return ldexp(1, reach - REACH_OF_ONE);
}

/* What 1 stands for in the results of `power_at`, and as a natural one in those of `logarithm`. */
static inline double power_unit(double sample_unit, size_t frame) {
    const double unit = sample_unit * (double)frame / 16384;
    return 1024 * unit * unit;
}
#define LOGARITHM_UNIT (M_LN2 / 4096)

/* ---- weighted.c: dense and convolutional layers ---- */

static inline bool is_weighted(const struct layer *layer) {
    return layer->kind == LAYER_DENSE || layer->kind == LAYER_CONVOLUTION ||
           layer->kind == LAYER_DEPTHWISE;
}

/* Gives the last layer that it has done, as it may do the next one's work too. */
int compile_weighted(struct compiler *compiler, int index);
void compile_head(struct compiler *compiler, const struct layer *layer, double share, bool first);

/* ---- layers.c: all others ---- */

struct value compile_other(struct compiler *compiler, const struct layer *layer);

/* ---- activations.c ---- */

/* Adds any step that the layer's activation needs, which works in place, and gives its result. */
struct value put_activation(struct compiler *compiler, const struct layer *layer,
                            struct value value);
/* For the layer's value, until the next is chosen; or NULL. Only a depthwise layer reads such. */
const int8_t *choose_finer(struct compiler *compiler, const struct layer *layer, double source_unit,
                           double unit);

/* ---- windows.c ---- */

/* The last words of a step that slides the layer's window. `last` is the layer, or a pool or a
 * sum that the step does too. Lets the output overlap the source. */
void put_window(struct compiler *compiler, const struct layer *layer, const struct layer *last,
                int source_room, int room);

/* ---- values.c ---- */

struct value source_value(struct compiler *compiler, int source);
void find_loads(struct compiler *compiler);
/* From its calibrated range and its load. */
double layer_unit(const struct compiler *compiler, const struct layer *layer);
/* Of weights that share a scale. */
double weight_scale(const float *weights, size_t count, size_t stride);

/* ---- ends.c ---- */

/* Before the layers: the input's unit, and the outputs'. */
void choose_ends(struct compiler *compiler);
/* After them. */
void compile_ends(struct compiler *compiler);

#endif
