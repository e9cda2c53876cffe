#include "search/space.h"

#include "search/search.h"

#include <string.h>

static const struct space *const SPACES[] = {&MLP_SPACE,    &CNN_SPACE,   &CNN_POOL_SPACE,
                                             &LINKED_SPACE, &TABLE_SPACE, &IMAGE_SPACE};

const char *space_name(size_t index) {
    return index < COUNT_OF(SPACES) ? SPACES[index]->name : NULL;
}

saep_status space_find(const char *name, const struct problem *problem, const struct space **space,
                       saep_error *error) {
    const bool pictures = problem->views->whole.examples.pixels != NULL;
    if (!name)
        name = pictures ? IMAGE_SPACE.name : TABLE_SPACE.name;
    size_t index = 0;
    while (index < COUNT_OF(SPACES) && strcmp(SPACES[index]->name, name) != 0)
        index++;
    if (index == COUNT_OF(SPACES))
        return FAIL(error, SAEP_BAD_USAGE, "there is no space \"%s\"", name);
    *space = SPACES[index];
    if (pictures ? (*space)->tables_only : (*space)->pictures_only)
        return FAIL(error, SAEP_BAD_USAGE, "--space %s is for %s, and this data is %s", name,
                    pictures ? "tables" : "pictures", pictures ? "pictures" : "a table");
    return SAEP_OK;
}

int size_below(const int *sizes, size_t count, int size) {
    while (count > 0 && sizes[count - 1] >= size)
        count--;
    return count ? sizes[count - 1] : 0;
}

/* Fitted to timings of both spaces. */
static const double VALUE_COST = 60, FEATURE_COST = 400, PARAMETER_COST = 60, MUON_COST = 12,
                    STEP_COST = 2e5, CONVOLUTION_SHARE = 0.3, PIXEL_VALUE_COST = 150;

double step_cost(const struct network *network, const struct recipe *recipe) {
    double row = network->slots ? FEATURE_COST * network->input.channels : 0, fixed = STEP_COST;
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        const double pixels = (double)layer->shape.height * layer->shape.width;
        const double weights = (double)layer->weight_count;
        row += (pixels > 1 ? PIXEL_VALUE_COST : VALUE_COST) * pixels * layer->shape.channels;
        fixed += PARAMETER_COST * weights;
        if (layer->kind == LAYER_EMBED)
            continue;
        row += 6 * weights * pixels * (layer->kind == LAYER_CONVOLUTION ? CONVOLUTION_SHARE : 1);
        if (recipe->optimizer == OPTIMIZER_MUON && i < network->layer_count - 1)
            fixed += MUON_COST * weights * layer->units;
    }
    return fixed + row * recipe->batch;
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
