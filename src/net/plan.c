#include "net/plan.h"

#include "base/memory.h"

saep_status plan_start(const struct network *network, bool training, struct plan *plan,
                       saep_error *error) {
    struct step *steps = NEW(struct step, (size_t)network->layer_count + 1);
    *plan = (struct plan){network, .steps = steps ? ++steps : NULL};
    if (!steps)
        return FAIL_MEMORY(error);
    steps[NETWORK_INPUT] = (struct step){shape_size(network->input), .host = NETWORK_INPUT};
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        steps[i] = (struct step){shape_size(layer->shape), .host = i,
                                 .trained = training && layer_is_trained(network, i)};
        for (int k = 0; k < layer->source_count; k++) {
            struct step *source = &steps[layer->sources[k]];
            if (source->trained && !steps[i].trained)
                return FAIL(error, SAEP_BAD_USAGE,
                            "a job's frozen layer reads one that is trained");
            source->until = i;
        }
    }
    return SAEP_OK;
}

void plan_free(struct plan *plan) {
    free(plan->steps ? &plan->steps[NETWORK_INPUT] : NULL);
}

static size_t find_room(const struct step *steps, int index) {
    size_t offset = 0;
    for (bool moved = true; moved;) {
        moved = false;
        for (const struct step *other = &steps[NETWORK_INPUT]; other < &steps[index]; other++)
            if (other->span && other->until >= index && offset < other->offset + other->span &&
                other->offset < offset + steps[index].span) {
                offset = other->offset + other->span;
                moved = true;
            }
    }
    return offset;
}

void plan_place(struct plan *plan, enum keeping keeping, size_t alignment) {
    const struct network *network = plan->network;
    for (int i = NETWORK_INPUT; i < network->layer_count; i++) {
        struct step *step = &plan->steps[i], *host = &plan->steps[step->host];
        const bool unread = i != NETWORK_INPUT && !network->layers[i].last_reader;
        const bool kept = keeping == KEEP_ALL || (keeping == KEEP_UNREAD && unread);
        host->until = kept ? network->layer_count : MAX(host->until, step->until);
        step->offset = host->span;
        host->span += step->size;
    }
    for (int i = NETWORK_INPUT; i < network->layer_count; i++) {
        struct step *step = &plan->steps[i];
        step->span = (step->span + alignment - 1) / alignment * alignment;
        step->offset +=
            step->host == i ? find_room(plan->steps, i) : plan->steps[step->host].offset;
        plan->row_floats = MAX(plan->row_floats, step->offset + step->span);
    }
}
