/* How one candidate is trained. */
#ifndef SAEP_TRAIN_RECIPE_H
#define SAEP_TRAIN_RECIPE_H

#include "base/status.h"

/* Muon orthogonalises the momentum of each hidden matrix, and leaves the rest to Adam. */
enum optimizer { OPTIMIZER_MOMENTUM, OPTIMIZER_RMSPROP, OPTIMIZER_ADAM, OPTIMIZER_MUON };

enum schedule { SCHEDULE_CONSTANT, SCHEDULE_COSINE, SCHEDULE_WARM_COSINE, SCHEDULE_TRIANGLE };

/* With START_UNIT and START_IDENTITY a weight's rate is divided by the root of its unit's inputs,
 * as its size is. START_IDENTITY also begins each convolution close to passing its input on. */
enum start { START_GLOROT, START_HE, START_UNIT, START_IDENTITY, START_ZERO };

/* A number's table is scale * (line + waves + local): see embedding.h. */
struct embedding_recipe {
    int32_t waves;
    uint32_t muted;             /* a bit for each of the first features: its table stays 0 */
    float wave_size, wave_fall; /* wave k has the amplitude size / k^fall */
    float local_size, category_size;
    float rate, scale_rate, decay; /* relative to the recipe's */
    float sparsity;                /* pulls the scales to 0 */
    float dropout;
};

/* A tree is split by at most so many outputs' gradients, and looks at about so many columns. */
enum { MOST_PLANES = 4, MOST_SEARCHED_COLUMNS = 160 };
enum { MOST_FOREST_UNITS = 64 }; /* each leaf holds a value for each */

/* A step of boosting is one tree, and the rate is the share of its Newton step that it takes. */
struct tree_recipe {
    int32_t leaves, depth;   /* the most of one tree; no leaves: the job is not a forest's */
    int32_t all_leaves;      /* the most of the forest; or 0 */
    int32_t oblivious;       /* the nodes of one level share their split */
    int32_t bins;            /* of a column, at most */
    float row_share;         /* that a tree learns from */
    float column_share;      /* that a split considers, */
    float tries;             /* and how many of a column's thresholds, at random; 0 is all */
    float ridge, least_rows; /* of a leaf, in rows of the mean curvature */
};

/* Gradients train networks and forests. The others fit a layer at a time: see layerwise.h. */
enum trainer_kind { TRAINER_GRADIENTS, TRAINER_RIDGE, TRAINER_DETECTOR };

enum {
    MOST_RIDGE_ROWS = 8192,
    MOST_POOL = 1 << 14,
    MOST_DETECTOR_ROWS = 12000
}; /* more are sampled */

struct ridge_recipe {
    int32_t pool;         /* features that are drawn, before they are pruned to the network's */
    int32_t least_rows;   /* warped copies make up this many, to guide the pruning */
    float changes, local; /* the shares of them that read differences, and a part of the time */
};

/* What an embedding makes of a column's deviations from its centre. */
enum detector_scale { SCALE_LINEAR, SCALE_COMPRESSED, SCALE_SURPRISE };
enum { WHOLE_STATISTICS = 6 }; /* of a signal's channel, before those of its bands or stretches */

struct detector_recipe {
    int32_t scale;
    float trimmed; /* the share of the rows, the strangest, that no prototype learns from */
};

/* Fine-tuning. A network may hold a frozen teacher, and before its head a layer that nothing reads:
 * how far it is from that teacher. The mean square over its points is then added to the loss. */
struct tuning_recipe {
    int32_t from;  /* as a network's `tuned_from` */
    float mimicry; /* the weight of that square */
};

/* Only 4-byte fields, so there is no padding and the bytes can be hashed and sent as they are. */
struct recipe {
    int32_t optimizer, schedule, start;
    int32_t steps, batch;
    /* A batch is split into `shards`, which may run at once, and each takes its rows a `slice` at a
     * time. Both fix the order of sums, and a slice is what batch norm sees. */
    int32_t shards, slice;
    int32_t checks; /* looks at the held rows; the best weights seen are kept */
    /* The checks see a running mean of the weights, over this share of the steps,
     * and training ends after so many checks without a gain. Either may be 0. */
    float averaging;
    int32_t patience;
    int32_t stop;        /* ends the schedule at this step, which lets tests see inside; or 0 */
    int32_t for_int8;    /* without checks, the last steps see the weights rounded to that */
    int32_t centre;      /* dense layers learn from pixels less their means: see sgd/centring.c */
    int32_t shift, flip; /* pictures move by up to `shift` pixels, and are mirrored at random */
    float rate, bias_rate, muon_rate; /* the last two relative to the first */
    float momentum, square_decay;
    float weight_decay, dropout;
    float fade; /* the share of those two that is gone by the end */
    float smoothing;
    float soft_share;   /* of the targets that is their soft version, where they have one */
    int32_t muon_every; /* steps that one orthogonalisation serves on the processor; 0 is 1 */
    struct embedding_recipe embedding;
    struct tree_recipe trees;
    int32_t trainer;
    float warp; /* how strongly signals are augmented: see warp.h */
    struct ridge_recipe ridge;
    struct detector_recipe detector;
    struct tuning_recipe tuning;
    float zoom;     /* a picture is cropped by up to this share of each side, and stretched again */
    int32_t cutout; /* the side of a grey square that covers a random part of a picture */
    int32_t bf16;   /* large products may round their factors to bfloat16 */
};

/* The paper's settings for an optimiser: no regularisation, one shard. */
struct recipe recipe_plain(enum optimizer optimizer);

saep_status recipe_check(const struct recipe *recipe, saep_error *error);

#endif
