#include "search/spaces/table_moves.h"

#include "base/random.h"

#include <limits.h>

enum move {
    WIDER = 1,
    NARROWER,
    DEEPER,
    SHALLOWER,
    LONGER,
    SHORTER,
    MORE_DROPOUT,
    LESS_DROPOUT,
    MORE_DECAY,
    LESS_DECAY,
    SHARPER,
    SMOOTHER,
    OTHER_ACTIVATION,
    OTHER_OPTIMIZER,
    OTHER_EMBEDDING
};

enum { MOST_WIDTH = 512, LEAST_WIDTH = 32, MOST_DEPTH = 4 };

static const enum move FOR_UNDERFIT[] = {LONGER,   LESS_DROPOUT,     WIDER,           DEEPER,
                                         SHARPER,  OTHER_ACTIVATION, LESS_DECAY,      MORE_DROPOUT,
                                         SMOOTHER, OTHER_EMBEDDING,  OTHER_OPTIMIZER, 0};
static const enum move FOR_OVERFIT[] = {
    MORE_DROPOUT,    MORE_DECAY, OTHER_ACTIVATION, SMOOTHER, SHORTER,         SHARPER, NARROWER,
    OTHER_OPTIMIZER, DEEPER,     SHALLOWER,        WIDER,    OTHER_EMBEDDING, 0};

static struct design moved(struct design design, enum move move) {
    struct recipe *recipe = &design.recipe;
    design.move = move;
    design.width = move == WIDER      ? MIN(design.width * 2, MOST_WIDTH)
                   : move == NARROWER ? MAX(design.width / 2, MIN(design.width, LEAST_WIDTH))
                                      : design.width;
    design.depth = CLAMP(design.depth + (move == DEEPER) - (move == SHALLOWER), 1, MOST_DEPTH);
    design.detail =
        CLAMP(design.detail + (move == SHARPER) - (move == SMOOTHER), DETAIL_SMOOTH, DETAIL_SHARP);
    design.length *= move == LONGER ? 2 : move == SHORTER ? 0.5 : 1;
    if (move == MORE_DROPOUT)
        recipe->dropout = MIN(recipe->dropout + 0.15F, 0.5F);
    if (move == LESS_DROPOUT)
        recipe->dropout = MAX(recipe->dropout - 0.15F, 0);
    if (move == MORE_DECAY)
        recipe->weight_decay = MIN(recipe->weight_decay * 2.5F, 1);
    if (move == LESS_DECAY)
        recipe->weight_decay = MAX(recipe->weight_decay / 2.5F, 0.01F);
    if (move == OTHER_ACTIVATION)
        design.activation =
            design.activation == ACTIVATION_RELU ? ACTIVATION_SILU : ACTIVATION_RELU;
    if (move == OTHER_OPTIMIZER)
        recipe->optimizer = recipe->optimizer == OPTIMIZER_ADAM ? OPTIMIZER_MUON : OPTIMIZER_ADAM;
    if (move == OTHER_EMBEDDING)
        design.embedding = design.embedding == 4 ? 8 : 4;
    return design;
}

static bool alike(const struct design *a, const struct design *b) {
    return a->view == b->view && a->recipe.embedding.muted == b->recipe.embedding.muted &&
           a->depth == b->depth && a->width == b->width && a->embedding == b->embedding &&
           a->activation == b->activation && a->detail == b->detail && a->length == b->length &&
           a->recipe.optimizer == b->recipe.optimizer && a->recipe.dropout == b->recipe.dropout &&
           a->recipe.weight_decay == b->recipe.weight_decay;
}

/* How often the design's move has been made; INT_MAX if the design is not new. */
static int staleness(const struct context *context, const struct design *design,
                     const struct design *proposed, int count) {
    int times = 0;
    for (int i = 0; i < context->candidate_count + count; i++) {
        const struct design *other =
            i < count ? &proposed[i] : &context->candidates[i - count].design;
        if (alike(design, other))
            return INT_MAX;
        times += other->move == design->move;
    }
    return times;
}

/* The move that has just paid is made again; after that, the one made least. */
struct design table_neighbour(const struct context *context, const struct candidate *parent,
                              const struct design *proposed, int count) {
    struct design best = moved(parent->design, (enum move)parent->design.move);
    const bool just_paid = count == 0 && parent->round == context->round - 1;
    if (just_paid && staleness(context, &best, proposed, count) < INT_MAX)
        return best;
    best = moved(parent->design, 0);
    int least = INT_MAX;
    for (const enum move *move = network_overfitted(parent) ? FOR_OVERFIT : FOR_UNDERFIT; *move;
         move++) {
        const struct design design = moved(parent->design, *move);
        const int times = staleness(context, &design, proposed, count);
        if (times < least) {
            least = times;
            best = design;
        }
    }
    return best;
}

struct design table_random(const struct context *context, struct design design, size_t number) {
    enum { MOVES = 5 };
    struct random random = {hash_mix(context->settings->seed, number), 0};
    for (int i = 0; i < MOVES; i++)
        design = moved(design, WIDER + random_below(&random, OTHER_EMBEDDING));
    design.move = 0;
    return design;
}
