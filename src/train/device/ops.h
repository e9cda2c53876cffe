/* What the library and the kernels in gpu/ agree on. This file is C, OpenCL C and CUDA at once.
 * A device has one array of 4-byte words; an address is an index into it, and 0 means none. */
#ifndef SAEP_TRAIN_DEVICE_OPS_H
#define SAEP_TRAIN_DEVICE_OPS_H

typedef unsigned int word;

enum {
    GROUP_THREADS = 128,
    LANES_WIDE = 4,   /* values that a thread takes at once, where the arrays' shapes allow */
    TILE_AREA = 2048, /* of the part of a product that one group of threads computes */
    TILE_DEPTH = 16,
    THIN_COLUMNS = 16, /* of a tile; it has twice as many unless the product is that thin */
    MOST_BURST = 64,   /* steps between two orders from the host */
    MOST_LUCK = 10,
    OP_INPUTS = 6
};

/* The last is no kernel of ours, but one product by the host's library. */
enum kernel_name { KERNEL_DRAW, KERNEL_MAP, KERNEL_MULTIPLY, KERNEL_LIBRARY };

/* Each kind's inputs and outputs are named where gpu/kernels/ implements it. */
enum op_kind {
    OP_DRAW, /* these two are KERNEL_DRAW's */
    OP_TAKE,
    OP_PRODUCT, /* KERNEL_MULTIPLY's */
    OP_LIBRARY_PRODUCT,
    OP_ACTIVATE, /* the rest are KERNEL_MAP's, and from here they have lanes */
    OP_SUM,
    OP_COLUMN_SUMS,
    OP_SPREAD,
    OP_UNFOLD,
    OP_FOLD,
    OP_POOL,
    OP_POOL_GRADIENT,
    OP_DEPTHWISE,
    OP_DEPTHWISE_GRADIENT,
    OP_DEPTHWISE_WEIGHTS,
    OP_NORM_CHUNKS,
    OP_NORM_SLICES,
    OP_NORM,
    OP_NORM_GRADIENT,
    OP_UPDATE,
    OP_BLEND,
    OP_PIXELS, /* from here a thread has one value */
    OP_FLOATS,
    OP_WARP,
    OP_EMBED,
    OP_EMBED_GRADIENT,
    OP_SHAPE_GRADIENT,
    OP_SCALE_GRADIENT,
    OP_TABLES,
    OP_SOFTMAX_GRADIENT,
    OP_SQUARED_GRADIENT,
    OP_QUANTILE_GRADIENT,
    OP_POISSON_GRADIENT,
    OP_SEVERAL_GRADIENT,
    OP_EMIT,
    OP_MUON_FACTOR
};

struct op_rates {
    float rate, fade, correction;
    float blend; /* the share of the new weights in their running mean */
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
    word luck[MOST_LUCK]; /* further random numbers, for its augmentation */
};

/* A feature of an embedding, and where its part of each array begins. */
struct op_feature {
    word slots, width, terms;
    word weight, basis, shape, output;
};

struct op_picture {
    word height, width, channels;
};

/* As struct window_axis, with the length of what sliding it gives. */
struct op_slide {
    word size, stride, padding, dilation, outputs;
};

struct op_window {
    struct op_slide down, across;
    word pitch; /* from one output's patch to the next */
};

struct op_draw {
    word count; /* of training rows */
    word seed[2];
    word moves, shift, flip, lucks;
};

struct op_gather {
    float zoom;
    word cutout;
};

/* The sizes of warp.h, times the recipe's strength. */
struct op_warp {
    float shift, stretch, bend, wave, gain, loudness, tilt, masked;
};

/* How an index along one side of a matrix becomes an address. Pixels against taps are the patches
 * of a convolution; flipped taps are its weights as the input's gradient needs them. */
enum axis_form { AXIS_STRIDED, AXIS_PIXELS, AXIS_TAPS, AXIS_FLIPPED_TAPS };

struct axis {
    word form, stride;
};

/* Its outer axis is a's rows, or b's columns. */
struct operand {
    struct axis outer, depth;
    word by_depth, lanes; /* along which axis its memory goes, and how much is fetched at once */
};

/* out[part][rows][columns] = a * b over that part of the depth. */
struct op_product {
    word rows, columns, depth;
    struct operand a, b;
    word relu;
    word part_depth, tile_columns;
    word rough; /* a library may round the factors */
};

/* These follow enum activation, and the first rules enum update_rule. */
enum op_activation {
    OP_IDENTITY,
    OP_RELU,
    OP_SIGMOID,
    OP_SILU,
    OP_RELU6,
    OP_HARD_SIGMOID,
    OP_HARD_SWISH
};

struct op_layer {
    word width; /* of a row's output */
    word activation, index;
    float dropout;
    word features; /* of an embedding */
};

struct op_sum {
    float scale;
    word relu;
    word rows, chunk_rows; /* of a matrix whose columns are summed */
};

struct op_norm {
    word chunks; /* into which a slice's sums are cut */
    word backward;
    float epsilon;
};

struct op_loss {
    word width;
    float share, scale, smoothing, soft_share;
    float level, steepest, most_exponent; /* of a quantile, and of counts */
    word targets;
};

/* As struct target_part. */
struct op_target {
    word classes;
    float centre, spread, low, high;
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
    word lanes, turns; /* a thread takes `lanes` items at once, `turns` times */
    word gate;         /* the address of the number of rows in use; while that is 0 the op rests */
    word control, drawn;
    word rows, slices; /* slices: each row's slice, then where each slice starts */
    word in[OP_INPUTS], out, aside;
    /* A gradient is multiplied by its layer's slopes on the way out, and may add to another. */
    word slopes, slopes_are_outputs, adds;
    /* in[0], a product's in[1] too, or `out` holds bfloat16 values, two to a word. */
    word narrow_in, narrow_out;
    word parts, part_stride; /* a long sum is cut into parts, which its reader adds up in order */
    struct op_picture picture;
    struct op_window window;
    union {
        struct op_draw draw;
        struct op_gather gather;
        struct op_warp warp;
        struct op_sum sum;
        struct op_product product;
        struct op_layer layer;
        struct op_norm norm;
        struct op_loss loss;
        struct op_update update;
        struct op_muon muon;
    };
};

#endif
