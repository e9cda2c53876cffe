#include "search/space.h"

#include "search/search.h"
#include "search/transfer/trunk.h"

#include <string.h>

static const struct space *const SPACES[] = {
    &MLP_SPACE,   &CNN_SPACE,    &CNN_POOL_SPACE, &LINKED_SPACE,   &TABLE_SPACE,
    &IMAGE_SPACE, &SIGNAL_SPACE, &ANOMALY_SPACE,  &BACKBONE_SPACE, &PATCH_SPACE};

const char *space_name(size_t index) {
    return index < COUNT_OF(SPACES) ? SPACES[index]->name : NULL;
}

saep_status space_find(const struct search_settings *settings, const struct problem *problem,
                       const struct space **space, saep_error *error) {
    const struct schema *schema = problem->schema;
    const struct space *usual =
        settings->backbone ? (schema->task == TASK_ANOMALY ? &PATCH_SPACE : &BACKBONE_SPACE)
        : schema->task == TASK_ANOMALY ? &ANOMALY_SPACE
        : schema_is_table(schema)      ? &TABLE_SPACE
        : schema->signal.length        ? &SIGNAL_SPACE
                                       : &IMAGE_SPACE;
    const char *name = settings->space ? settings->space : usual->name;
    size_t index = 0;
    while (index < COUNT_OF(SPACES) && strcmp(SPACES[index]->name, name) != 0)
        index++;
    if (index == COUNT_OF(SPACES))
        return FAIL(error, SAEP_BAD_USAGE, "there is no space \"%s\"", name);
    *space = SPACES[index];
    const unsigned reads = (*space)->reads;
    if (settings->backbone && *space != usual)
        return FAIL(
            error, SAEP_BAD_USAGE,
            "the space %s does not suit --backbone here; leave out --space, and any --preset paper",
            name);
    if (!settings->backbone && reads >= READS_TRUNKS)
        return FAIL(error, SAEP_BAD_USAGE, "--space %s needs --backbone", name);
    if (!(reads & usual->reads))
        return FAIL(error, SAEP_BAD_USAGE, "--space %s is for %s, and this %s%s; give --space %s",
                    name,
                    reads == READS_ANOMALIES  ? "--task anomaly"
                    : reads == READS_SIGNALS  ? "signals"
                    : reads == READS_TABLES   ? "tables"
                    : reads == READS_PICTURES ? "pictures"
                                              : "tables and pictures",
                    usual == &ANOMALY_SPACE ? "task is " : "data is ",
                    usual == &ANOMALY_SPACE ? "anomaly" : schema_reads(schema), usual->name);
    return SAEP_OK;
}

const struct examples *design_examples(const struct design *design, int split) {
    return design->reading ? &design->reading->examples
                           : &view_of_split(design->view, split)->examples;
}

struct split design_split(const struct problem *problem, const struct design *design, int split) {
    const struct split *sample = design->reading ? &design->reading->trunk->sample : NULL;
    return sample && sample->train.count ? *sample : problem_split(problem, split);
}

bool candidate_is_outdone(const struct context *context, const struct candidate *candidate) {
    const double handicap = candidate->design.handicap;
    for (int i = 0; handicap > 0 && i < context->candidate_count; i++) {
        const struct candidate *other = &context->candidates[i];
        /* One that is still training has no outputs. */
        if (other->outputs && other->design.handicap == 0 && !other->teacher &&
            other->loss < handicap * candidate->loss)
            return true;
    }
    return false;
}

double forest_weight(const struct context *context) {
    double weight = 0;
    for (int i = 0; i < context->candidate_count; i++) {
        const struct design *design = &context->candidates[i].design;
        double share = design_is_forest(design) && !design->base_count;
        for (const struct base *base = design->bases; base < design->bases + design->base_count;
             base++)
            share += base->weight * design_is_forest(&context->candidates[base->candidate].design);
        weight += share * context->candidates[i].weight;
    }
    return weight;
}

int size_below(const int *sizes, size_t count, int size) {
    while (count > 0 && sizes[count - 1] >= size)
        count--;
    return count ? sizes[count - 1] : 0;
}

void apply_settings(const struct context *context, struct recipe *recipe) {
    const struct search_settings *settings = context->settings;
    if (settings->optimizer != CHOICE_AUTOMATIC)
        recipe->optimizer = settings->optimizer;
    if (settings->rate > 0)
        recipe->rate = (float)settings->rate;
    if (settings->batch > 0)
        recipe->batch = settings->batch;
    if (settings->steps > 0)
        recipe->steps = MAX(1, settings->steps / settings->rounds);
    recipe->shards = CLAMP(recipe->shards, 1, recipe->batch);
    recipe->slice = CLAMP(recipe->slice, 1, (recipe->batch + recipe->shards - 1) / recipe->shards);
    if (settings->select_on_training)
        recipe->checks = 0;
}
