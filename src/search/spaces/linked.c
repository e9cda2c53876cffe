/* The paper's own model (Eq. 1-2): a candidate's layers also read the members' frozen layers. */
#include "net/layer.h"
#include "search/spaces/paper.h"

struct sources {
    int layers[MOST_SOURCES];
    int count;
};

static void add_source(struct sources *sources, int layer) {
    if (sources->count < MOST_SOURCES)
        sources->layers[sources->count++] = layer;
}

/* Counting down from its logits, a network's own layers are those of its round. */
static void add_members(const struct context *context, struct builder *builder, int level,
                        struct sources *sources) {
    for (int i = 0; i < context->candidate_count; i++) {
        const struct candidate *member = &context->candidates[i];
        if (!member->member || member->design.depth < level || sources->count == MOST_SOURCES)
            continue;
        const struct network *network = &member->results[builder->split]->network;
        int layer = network->layer_count - 1;
        for (int above = member->design.depth + 1; above > level;) {
            layer--;
            above -= network->layers[layer].round == member->round;
        }
        add_source(sources, build_frozen(builder, network, layer));
    }
}

static int build_dense(struct builder *builder, const struct sources *sources, int units,
                       enum activation activation) {
    return build_layer(builder, (struct layer_plan){LAYER_DENSE, activation, units, sources->count,
                                                    .sources = sources->layers});
}

static void build(const struct context *context, const struct design *design,
                  struct builder *builder) {
    const bool all = context->settings->link_all;
    struct sources below = {0}, own = {0};
    add_source(&below, build_input(builder, PAPER_EMBEDDING));
    for (int level = 1; level <= design->depth; level++) {
        const int layer = build_dense(builder, &below, design->width, design->activation);
        if (!all)
            below.count = own.count = 0;
        add_source(&own, layer);
        add_source(&below, layer);
        if (level < design->depth)
            add_members(context, builder, level, &below);
    }
    build_dense(builder, &own, output_count(context), ACTIVATION_NONE);
}

static int propose(const struct context *context, struct design *designs, int room) {
    static const struct paper_space LINKED = {"linked",     32, 2, OPTIMIZER_RMSPROP,
                                              START_GLOROT, 1,  64};
    return paper_propose(&LINKED, context, designs, room);
}

const struct space LINKED_SPACE = {"linked",
                                   &NETWORK_FAMILY,
                                   .reads = READS_TABLES | READS_PICTURES,
                                   .propose = propose,
                                   .build = build,
                                   .settle = paper_settle,
                                   .reads_members = true};
