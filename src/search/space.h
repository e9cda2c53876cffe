/* A space proposes candidates: one file in spaces/, and a row in space.c. */
#ifndef SAEP_SEARCH_SPACE_H
#define SAEP_SEARCH_SPACE_H

#include "data/features/subset.h"
#include "export/integer/integer.h"
#include "search/problem.h"

struct builder;
struct family;
struct reading;
struct teacher;

enum { MOST_BASES = 3 };

/* A candidate before it is trained. Each space uses the fields that it needs. */
struct design {
    char name[96];
    const struct view *view;       /* NULL is the problem's first */
    const struct reading *reading; /* optional: of the view's trunk, in place of its pictures */
    int parent;                    /* the head that a fine-tuned candidate starts from */
    bool once;                     /* it is not trained again on all rows */
    int depth, width, embedding;
    enum activation activation;
    bool dense_head, probe;
    /* Above 0: it is set aside if a design without a handicap has less than this times its loss. */
    double handicap;
    int trust;         /* as in prune/selector.h */
    int detail;        /* how closely an embedding may follow single values; or its kind */
    int move;          /* by which it came from an earlier design, from 1 */
    int variant;       /* tells candidates apart that differ only by their seed */
    double length;     /* of training, in the space's own terms */
    double size_share; /* of the budgets, that it should keep to if it can; 0 is all */
    struct recipe recipe;
    /* The candidates whose weighted outputs a residual forest begins from. */
    struct base {
        int candidate;
        double weight;
    } bases[MOST_BASES];
    int base_count;
    /* A student reads the best subset of its teacher's features that these bytes buy. */
    bool student;
    struct subset_prices prices;
    double subset_bytes;
};

static inline bool design_is_forest(const struct design *design) {
    return design->recipe.trees.leaves;
}

/* Costs are added up per network, which overstates them a little; the finished file is measured. */
struct spending {
    double bytes;
    struct latency latency;
    int members;
    double base_bytes, base_latency; /* of a model with no more than a trunk: paid once */
    struct footprint footprint;      /* in a search for integers, */
    double base_constants;           /* whose constants leave out these, which are paid once */
};

struct candidate {
    struct design design;
    int round;
    struct job_result **results; /* per split; NULL once it has left the search */
    struct job_result *refit;    /* trained again on all rows, or NULL */
    float *outputs;              /* on the selection rows */
    float **train_outputs;       /* per split, once a candidate is trained against it */
    bool diverged;
    float sharpness;    /* its logits are multiplied by this, to undo label smoothing */
    double loss, error; /* alone */
    bool member;
    double weight;     /* as one */
    size_t parameters; /* these two of one network */
    struct spending size;
    double cost, row_cost; /* of one training, and of predicting a row */
    bool taught; /* by what may know the held rows: the caller's teacher, or bases chosen on them */
    /* A student's; `fidelity` is how closely it follows the teacher, from 0 to 1. */
    struct teacher *teacher;
    struct view *own_view;
    float fidelity;
    double planned_bytes;
    double best_at; /* how far through training it was best on the held rows, from 0 to 1 */
};

enum { STUDENT_BALANCED, STUDENT_DEEP, STUDENT_NARROW, STUDENT_DEEPEST };

/* A table's students and fine-tuned folds are short of steps, and the one that becomes the model
 * gets this many times more. */
#define FINAL_LENGTH 2.0

struct student_plan {
    double bytes, work; /* the most of the model's file, and for all its trainings */
    int shape;
    const struct candidate *teacher;     /* the weightiest */
    const struct importance *importance; /* of a table's features */
    double weight_bytes;
};

struct context {
    const struct problem *problem;
    const struct search_settings *settings;
    const struct space *space;
    struct candidate *candidates; /* oldest first */
    int candidate_count;
    int round;
    double work, work_left; /* of a space that plans its work: in all, and still to spend */
};

enum {
    READS_TABLES = 1,
    READS_PICTURES = 2,
    READS_SIGNALS = 4,
    READS_ANOMALIES = 8,
    READS_TRUNKS = 16,
    READS_TRUNK_ANOMALIES = 32
};

struct space {
    const char *name;
    const struct family *family;
    unsigned reads;
    /* Optional: sets what the caller left open, before each round. */
    void (*adapt)(const struct context *context, struct search_settings *settings);
    /* Fills up to `room` designs, and returns how many; 0 ends the search. */
    int (*propose)(const struct context *context, struct design *designs, int room);
    /* These two are for the family of networks. */
    void (*build)(const struct context *context, const struct design *design,
                  struct builder *builder);
    /* Once the size is final: completes the recipe and the name. False asks for a smaller size. */
    bool (*settle)(const struct context *context, struct design *design,
                   const struct network *network);
    /* Optional: makes a design smaller, if it can, to meet a budget. */
    bool (*shrink)(const struct context *context, struct design *design);
    /* Optional: the work, in step_cost's units, to spread over the whole search. */
    double (*work)(const struct context *context);
    /* Optional: the size that a compact model keeps to, in place of being the smallest as good as
     * the best. It is for spaces whose held-out rows cannot tell that. */
    double (*usual_bytes)(const struct context *context);
    /* Optional: a small candidate for the ensemble to teach. */
    struct design (*design_student)(const struct context *context, struct student_plan plan);
    bool (*wants_student)(const struct context *context,
                          const struct candidate *teacher); /* NULL: yes */
    bool students_fill_budgets;                             /* so that the rounds may ignore them */
    bool refits; /* a member gains from being trained again with its held-out rows */
    bool tires;  /* the search stops when rounds stop paying */
    bool reads_members;
};

extern const struct space MLP_SPACE, CNN_SPACE, CNN_POOL_SPACE, LINKED_SPACE, TABLE_SPACE,
    IMAGE_SPACE, SIGNAL_SPACE, ANOMALY_SPACE, BACKBONE_SPACE, PATCH_SPACE;

/* The one that is named, or else the one that suits the data. */
saep_status space_find(const struct search_settings *settings, const struct problem *problem,
                       const struct space **space, saep_error *error);

/* What a design learns from, and a split's rows among those. */
const struct examples *design_examples(const struct design *design, int split);
struct split design_split(const struct problem *problem, const struct design *design, int split);

bool candidate_is_outdone(const struct context *context, const struct candidate *candidate);

/* The share of the members' weight that is on forests. A residual one counts as its bases. */
double forest_weight(const struct context *context);

/* The largest of the ascending `sizes` that is below `size`, or 0. */
int size_below(const int *sizes, size_t count, int size);

/* Applies the settings that override a space's choices: optimiser, rate, batch and steps. */
void apply_settings(const struct context *context, struct recipe *recipe);

static inline size_t training_rows(const struct context *context) {
    return context->problem->held.splits[0].train.count;
}

static inline struct shape input_shape(const struct context *context) {
    return context->problem->views->whole.examples.shape;
}

static inline int output_count(const struct context *context) {
    return targets_outputs(&context->problem->held.targets);
}

#endif
