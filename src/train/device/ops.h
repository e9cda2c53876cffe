/* What the library and the kernels in gpu/ agree on. This file is C, OpenCL C and CUDA at once.
 * A device has one array of 4-byte words; an address is an index into it, and 0 means none. */
#ifndef SAEP_TRAIN_DEVICE_OPS_H
#define SAEP_TRAIN_DEVICE_OPS_H

typedef unsigned int word;

enum {
    GROUP_THREADS = 128,
    TILE_ROWS = 64, /* of the part of a product that one group of threads computes */
    TILE_COLUMNS = 32,
    TILE_DEPTH = 16,
    MOST_BURST = 64, /* steps between two orders from the host */
    OP_INPUTS = 5
};

enum kernel_name { KERNEL_DRAW, KERNEL_MAP, KERNEL_MULTIPLY, KERNEL_COUNT };

/* Each kind's inputs and outputs are named where gpu/kernels/ implements it. */
enum op_kind {
    OP_DRAW, /* these two are KERNEL_DRAW's */
    OP_TAKE,
    OP_PRODUCT, /* KERNEL_MULTIPLY's; the rest are KERNEL_MAP's, a thread to an item */
    OP_PIXELS,
    OP_POSITIONS,
    OP_ACTIVATE,
    OP_SUM,
    OP_POOL,
    OP_POOL_GRADIENT,
    OP_MEAN,
    OP_MEAN_GRADIENT,
    OP_NORM_CHUNKS,
    OP_NORM_SLICES,
    OP_NORM,
    OP_NORM_GRADIENT,
    OP_EMBED,
    OP_EMBED_GRADIENT,
    OP_SHAPE_GRADIENT,
    OP_SCALE_GRADIENT,
    OP_TABLES,
    OP_SOFTMAX_GRADIENT,
    OP_SQUARED_GRADIENT,
    OP_EMIT,
    OP_UPDATE,
    OP_SQUARES,
    OP_MUON_FACTOR
};

struct op_rates {
    float rate, fade, correction;
};

/* Where a job stands. The host writes it before a burst, and reads it afterwards. */
struct control {
    word steps, steps_done;  /* of this burst */
    word rows, rows_done;    /* of the sweep over held rows that follows it */
    word learning, sweeping; /* how many rows the present step, or block of the sweep, has */
    word step, next, shuffles;
    float probe; /* an output of the last step */
    struct op_rates now, schedule[MOST_BURST];
};

/* A row of a batch. */
struct drawn {
    word row, place; /* among the examples, and among the job's training or held rows */
    word position;   /* within its slice */
    word key[2];     /* its slice's random numbers */
    int down, across, flip;
};

/* A feature of an embedding, and where its part of each array begins. */
struct op_feature {
    word slots, width, terms;
    word weight, basis, shape, output;
};

struct op_picture {
    word height, width, channels;
};

struct op_draw {
    word count; /* of training rows */
    word seed[2];
    word shift, flip;
};

/* How an index along one side of a matrix becomes an address. Pixels against taps are the patches
 * of a convolution; flipped taps are its weights as the input's gradient needs them. */
enum axis_form { AXIS_STRIDED, AXIS_PIXELS, AXIS_TAPS, AXIS_FLIPPED_TAPS };

struct axis {
    word form, stride;
};

/* out[part][rows][columns] = a * b over that part of the depth. */
struct op_product {
    word rows, columns, depth;
    struct axis a_rows, a_depth, b_depth;
    word b_column;
    word ones; /* 1: a has a further row of ones, which gives the biases' gradient */
    word relu;
    word part_depth;
};

/* These follow enum activation, and the first rules enum update_rule. */
enum op_activation { OP_IDENTITY, OP_RELU, OP_SIGMOID, OP_SILU };

struct op_layer {
    word width; /* of a row's output */
    word activation, index;
    float dropout;
    word features; /* of an embedding */
};

struct op_norm {
    word chunks; /* into which a slice's sums are cut */
    word backward;
    float epsilon;
};

struct op_loss {
    word width;
    float share, scale, smoothing, soft_share;
};

enum op_rule { RULE_MOMENTUM, RULE_RMSPROP, RULE_ADAM, RULE_NESTEROV, RULE_PLAIN };

/* The rate, the decay and the sparsity are relative to the step's rate. */
struct op_update {
    word rule;
    float rate, decay, sparsity, momentum, square_decay, epsilon;
};

/* a + b G + c G^2 */
struct op_muon {
    word size;
    float a, b, c, epsilon;
};

/* One piece of one job's work. A launch runs many, which do not depend on each other. */
struct op {
    word kind, items, first_group;
    word gate; /* the address of the number of rows in use; while that is 0 the op rests */
    word control, drawn;
    word rows, slices; /* slices: each row's slice, then where each slice starts */
    word in[OP_INPUTS], out, aside;
    /* A gradient is multiplied by its layer's slopes on the way out, and may add to another. */
    word slopes, slopes_are_outputs, adds;
    word parts, part_stride; /* a long sum is cut into parts, which its reader adds up in order */
    struct op_picture picture;
    union {
        struct op_draw draw;
        struct op_product product;
        struct op_layer layer;
        struct op_norm norm;
        struct op_loss loss;
        struct op_update update;
        struct op_muon muon;
    };
};

#endif
