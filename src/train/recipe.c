#include "train/recipe.h"

#include "kernels/histogram.h"
#include "net/forest.h"

enum {
    MOST_BATCH = 1 << 20,
    MOST_SHARDS = 64,
    MOST_WAVES = 64,
    MOST_SHIFT = 1 << 10,
    MOST_WARP = 10
};

struct recipe recipe_plain(enum optimizer optimizer) {
    return (struct recipe){
        .optimizer = optimizer,
        .schedule = optimizer == OPTIMIZER_RMSPROP ? SCHEDULE_CONSTANT : SCHEDULE_COSINE,
        .shards = 1,
        .bias_rate = 1,
        .muon_rate = 5,
        .momentum = 0.9F,
        .square_decay = optimizer == OPTIMIZER_RMSPROP ? 0.9F : 0.999F,
        .embedding = {.category_size = 1, .rate = 1},
    };
}

static bool is_share(float value) {
    return value >= 0 && value < 1;
}

static bool trees_are_sound(const struct tree_recipe *r) {
    return r->leaves >= 2 && r->leaves <= MOST_TREE_LEAVES && r->depth > 0 && r->all_leaves >= 0 &&
           r->bins >= 4 && r->bins < MOST_BINS && r->row_share > 0 && r->row_share <= 1 &&
           r->column_share > 0 && r->tries >= 0 && r->ridge > 0 && r->least_rows > 0;
}

saep_status recipe_check(const struct recipe *r, saep_error *error) {
    const bool known = (uint32_t)r->optimizer <= OPTIMIZER_MUON &&
                       (uint32_t)r->schedule <= SCHEDULE_TRIANGLE &&
                       (uint32_t)r->start <= START_ZERO;
    const bool sized = r->steps > 0 && r->batch > 0 && r->batch <= MOST_BATCH && r->shards > 0 &&
                       r->shards <= MIN(MOST_SHARDS, r->batch) && r->slice > 0 &&
                       r->slice <= r->batch && r->checks >= 0 && r->patience >= 0 && r->stop >= 0 &&
                       (uint32_t)r->shift <= MOST_SHIFT && (uint32_t)r->cutout <= MOST_SHIFT &&
                       (uint32_t)r->embedding.waves <= MOST_WAVES;
    const bool shares = is_share(r->dropout) && is_share(r->embedding.dropout) &&
                        is_share(r->momentum) && is_share(r->square_decay) && r->fade >= 0 &&
                        r->fade <= 1 && is_share(r->zoom) && is_share(r->averaging) &&
                        r->tuning.from >= 0 && r->tuning.mimicry >= 0;
    const bool fitted =
        (uint32_t)r->trainer <= TRAINER_DETECTOR && r->warp >= 0 && r->warp <= MOST_WARP &&
        (r->trainer != TRAINER_RIDGE || r->ridge.pool > 0) && r->ridge.pool <= MOST_POOL &&
        (uint32_t)r->ridge.least_rows <= MOST_RIDGE_ROWS &&
        (uint32_t)r->detector.scale <= SCALE_SURPRISE && is_share(r->detector.trimmed);
    if (known && fitted && sized && shares && (!r->trees.leaves || trees_are_sound(&r->trees)))
        return SAEP_OK;
    return FAIL(error, SAEP_BAD_USAGE, "a job's recipe is out of range");
}
