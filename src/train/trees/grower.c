#include "train/trees/grower.h"

#include "base/memory.h"
#include "base/random.h"

#include <string.h>

/* A node without room for its histogram has its children's both counted, and none subtracted. */
enum { HISTOGRAM_BYTES = 48 << 20, LEAST_HISTOGRAMS = 4 };
enum { SHARED_CELLS = 1 << 18 }; /* less is not worth waking another thread for */

/* Sums of floats drift by about this share, which must not pass for rows. */
static const float DRIFT = 1e-5F;

static size_t histogram_floats(const struct grower *grower) {
    return grower->planes * grower->binning->bins * BIN_FLOATS;
}

saep_status grower_create(struct run *run, const struct job *job, const struct binning *binning,
                          size_t planes, struct grower *grower, saep_error *error) {
    const struct tree_recipe *recipe = &job->recipe.trees;
    const size_t rows = job->train.count + job->held.count, leaves = (size_t)recipe->leaves;
    *grower = (struct grower){run,
                              recipe,
                              binning,
                              ISA_SELECT(histogram_kernels, isa_current()),
                              planes,
                              job->train.count,
                              rows,
                              NEW_FLOATS(planes * job->train.count * 2),
                              NEW(struct tree_node, 2 * leaves),
                              .order = NEW(uint32_t, rows + 1),
                              .spare = NEW(uint32_t, rows + 1),
                              .blocks = NEW(uint32_t, binning->block_count),
                              .choices = NEW(struct split_choice, 2 * binning->block_count)};
    const size_t floats = histogram_floats(grower);
    grower->histogram_count =
        MIN(leaves + 2, MAX(LEAST_HISTOGRAMS, HISTOGRAM_BYTES / sizeof(float) / MAX(1, floats)));
    grower->histograms = NEW_FLOATS(grower->histogram_count * floats);
    grower->unused = NEW(float *, grower->histogram_count);
    return grower->pairs && grower->nodes && grower->order && grower->spare && grower->blocks &&
                   grower->choices && grower->histograms && grower->unused
               ? SAEP_OK
               : FAIL_MEMORY(error);
}

void grower_free(struct grower *grower) {
    free(grower->pairs);
    free(grower->nodes);
    free(grower->order);
    free(grower->spare);
    free(grower->histograms);
    free(grower->unused);
    free(grower->blocks);
    free(grower->choices);
}

static void release_histogram(struct grower *grower, struct tree_node *node) {
    if (node->histogram)
        grower->unused[grower->unused_count++] = node->histogram;
    node->histogram = NULL;
}

static float *plane_of(const struct grower *grower, const struct tree_node *node, size_t plane,
                       const struct binned_block *block) {
    return node->histogram + (plane * grower->binning->bins + block->first_bin) * BIN_FLOATS;
}

static void sum_pairs(const struct grower *grower, struct tree_node *node) {
    const struct rows rows = node->rows[LEARNED];
    for (size_t plane = 0; plane < grower->planes; plane++) {
        const float *pairs = grower->pairs + plane * grower->train_rows * 2;
        double gradient = 0, curvature = 0;
        for (size_t i = 0; i < rows.count; i++) {
            gradient += pairs[2 * (size_t)rows.items[i]];
            curvature += pairs[2 * (size_t)rows.items[i] + 1];
        }
        node->sums[plane][0] = gradient;
        node->sums[plane][1] = curvature;
    }
}

static bool weighs_at_least(const struct grower *grower, const struct tree_node *node,
                            double leaves) {
    for (size_t plane = 0; plane < grower->planes; plane++)
        if (node->sums[plane][1] >= leaves * grower->leasts[plane])
            return (double)node->rows[LEARNED].count >= leaves;
    return false;
}

static void add_gains(const struct grower *grower, const struct tree_node *node,
                      const struct binned_block *block, bool accumulate, float *gains) {
    for (size_t plane = 0; plane < grower->planes; plane++) {
        const float curvature = (float)node->sums[plane][1];
        const struct split_scoring scoring = {block->bins,
                                              block->ordered,
                                              (float)node->sums[plane][0],
                                              curvature,
                                              grower->ridges[plane],
                                              MAX(grower->leasts[plane], DRIFT * curvature),
                                              accumulate || plane > 0,
                                              block->constrained ? block->directions : NULL};
        grower->kernels->score(&scoring, plane_of(grower, node, plane, block), gains);
    }
}

/* Where chance leaves a block nothing to gain, all its splits are considered at this discount. */
static const float LAST_RESORT = 1e-3F;

static struct split_choice choose_in_block(const struct grower *grower, size_t block,
                                           const float *gains, uint64_t key) {
    const struct tree_recipe *recipe = grower->recipe;
    const struct binned_column *columns = grower->binning->columns + block * BLOCK_COLUMNS;
    struct split_search search = {0};
    struct split_choice best = {0};
    for (int resort = 0; resort < 2 && best.gain == 0; resort++) {
        for (size_t i = 0; i < BLOCK_COLUMNS; i++) {
            const uint64_t bits = hash_scramble(key + block * BLOCK_COLUMNS + i);
            const bool drawn = (float)(bits >> 40) < recipe->column_share * ALL_CHANCES;
            const bool sampled = recipe->tries > 0 && columns[i].test != TEST_EQUAL;
            const float share =
                sampled ? MIN(1, recipe->tries / (float)MAX(1, columns[i].codes - 1)) : 1;
            search.seeds[2 * i] = (uint32_t)bits | 1;
            search.chances[2 * i] = (int32_t)(ALL_CHANCES * (resort ? 1 : drawn ? share : 0));
        }
        grower->kernels->search(gains, grower->binning->blocks[block].bins, &search);
        for (size_t i = 0; i < BLOCK_COLUMNS; i++) {
            const float gain = search.gains[2 * i] * (resort ? LAST_RESORT : 1);
            if (gain > best.gain &&
                search.bins[2 * i] < columns[i].codes - (columns[i].test != TEST_EQUAL))
                best = (struct split_choice){gain, (int)(block * BLOCK_COLUMNS + i),
                                             search.bins[2 * i]};
        }
    }
    return best;
}

static struct split_choice best_choice(const struct grower *grower, size_t side) {
    const struct split_choice *choices = grower->choices + side * grower->block_count;
    struct split_choice best = {0};
    for (size_t i = 0; i < grower->block_count; i++)
        best = choices[i].gain > best.gain ? choices[i] : best;
    return best;
}

/* The smaller node is counted. The larger has its parent's histogram, less that, if `inherits`. */
struct siblings {
    const struct grower *grower;
    struct tree_node *nodes[2]; /* the second is optional */
    bool open[2], inherits;
};

static void count_rows(const struct grower *grower, const struct tree_node *node,
                       const struct binned_block *block) {
    for (size_t plane = 0; plane < grower->planes; plane++) {
        float *histogram = plane_of(grower, node, plane, block);
        memset(histogram, 0, block->bins * BIN_FLOATS * sizeof(float));
        grower->kernels->add_rows(block->codes, grower->pairs + plane * grower->train_rows * 2,
                                  node->rows[LEARNED].items, node->rows[LEARNED].count, histogram);
    }
}

static void examine_block(void *context, size_t index) {
    const struct siblings *siblings = context;
    const struct grower *grower = siblings->grower;
    const struct binned_block *block = &grower->binning->blocks[grower->blocks[index]];
    count_rows(grower, siblings->nodes[0], block);
    if (siblings->open[1] && !siblings->inherits)
        count_rows(grower, siblings->nodes[1], block);
    for (size_t plane = 0; siblings->open[1] && siblings->inherits && plane < grower->planes;
         plane++)
        grower->kernels->subtract(plane_of(grower, siblings->nodes[0], plane, block), block->bins,
                                  plane_of(grower, siblings->nodes[1], plane, block));
    _Alignas(64) float gains[MOST_BINS * BIN_FLOATS];
    for (size_t side = 0; side < 2 && !grower->recipe->oblivious; side++) {
        const struct tree_node *node = siblings->nodes[side];
        if (!siblings->open[side])
            continue;
        add_gains(grower, node, block, false, gains);
        grower->choices[side * grower->block_count + index] =
            choose_in_block(grower, grower->blocks[index], gains,
                            hash_mix(grower->key, (uint64_t)(node - grower->nodes)));
    }
}

/* Gives histograms, and unless the tree is oblivious choices, to those that can be split. */
static void examine(struct grower *grower, struct tree_node *smaller, struct tree_node *larger) {
    struct siblings siblings = {grower, {smaller, larger}, .inherits = larger && larger->histogram};
    for (size_t side = 0; side < 2 && siblings.nodes[side]; side++) {
        struct tree_node *node = siblings.nodes[side];
        siblings.open[side] =
            node->depth < grower->recipe->depth && weighs_at_least(grower, node, 2);
        if (!node->histogram)
            node->histogram = grower->unused[--grower->unused_count];
    }
    const bool shared =
        smaller->rows[LEARNED].count * grower->block_count * BLOCK_COLUMNS > SHARED_CELLS;
    if (siblings.open[0] || siblings.open[1])
        run_each(shared ? grower->run : NULL, grower->block_count, examine_block, &siblings);
    for (size_t side = 0; side < 2 && siblings.nodes[side]; side++) {
        struct tree_node *node = siblings.nodes[side];
        if (siblings.open[side] && !grower->recipe->oblivious)
            node->choice = best_choice(grower, side);
        if (!siblings.open[side] || grower->unused_count < 2)
            release_histogram(grower, node);
    }
}

/* Keeps the order on each side, so that later passes go through memory one way. */
static void partition(const struct grower *grower, const struct tree_node *node, size_t list,
                      struct tree_node *children) {
    const struct split_choice choice = node->choice;
    const struct binned_column *column = &grower->binning->columns[choice.column];
    const uint8_t *codes = grower->binning->blocks[choice.column / BLOCK_COLUMNS].codes +
                           choice.column % BLOCK_COLUMNS;
    const bool flipped = binning_code_goes_right(column, choice.code);
    const uint8_t low = (uint8_t)(choice.code + !flipped),
                  span = flipped ? 1 : (uint8_t)(MOST_BINS - low);
    uint32_t *items = node->rows[list].items, *spare = grower->spare;
    const size_t count = node->rows[list].count;
    size_t lefts = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t row = items[i];
        items[lefts] = spare[i - lefts] = row;
        lefts += (uint8_t)(codes[(size_t)row * BLOCK_COLUMNS] - low) >= span;
    }
    memcpy(items + lefts, spare, (count - lefts) * sizeof *items);
    children[0].rows[list] = (struct rows){items, lefts};
    children[1].rows[list] = (struct rows){items + lefts, count - lefts};
}

double grower_step(const struct grower *grower, const struct tree_node *node, size_t plane) {
    const double step =
        -node->sums[plane][0] / (MAX(0, node->sums[plane][1]) + grower->ridges[plane]);
    return CLAMP(step, node->low, node->high);
}

/* All steps on one side of a constrained split stay below those on the other. */
static void bound_children(const struct grower *grower, const struct tree_node *node,
                           struct tree_node *children) {
    const struct binned_column *column = &grower->binning->columns[node->choice.column];
    const double middle =
        (grower_step(grower, children, 0) + grower_step(grower, children + 1, 0)) / 2;
    if (column->direction && !binning_code_goes_right(column, node->choice.code))
        children[column->direction < 0].high = children[column->direction > 0].low = middle;
}

/* By its choice, unless a side would be too light. `last`: the children will not be split. */
static void split(struct grower *grower, struct tree_node *node, bool last) {
    struct tree_node *children = grower->nodes + grower->node_count;
    children[0] = children[1] =
        (struct tree_node){.low = node->low, .high = node->high, .depth = node->depth + 1};
    partition(grower, node, LEARNED, children);
    const size_t side = children[1].rows[LEARNED].count < children[0].rows[LEARNED].count;
    struct tree_node *smaller = &children[side], *larger = &children[!side];
    sum_pairs(grower, smaller);
    for (size_t plane = 0; plane < grower->planes; plane++)
        for (size_t k = 0; k < 2; k++)
            larger->sums[plane][k] = node->sums[plane][k] - smaller->sums[plane][k];
    if (!weighs_at_least(grower, smaller, 0.99) || !weighs_at_least(grower, larger, 0.99)) {
        node->choice.gain = 0;
        return;
    }
    bound_children(grower, node, children);
    partition(grower, node, OTHERS, children);
    node->left = grower->node_count;
    grower->node_count += 2;
    larger->histogram = node->histogram;
    node->histogram = NULL;
    if (last)
        release_histogram(grower, larger);
    else
        examine(grower, smaller, larger);
}

static void grow_best_first(struct grower *grower, int nodes) {
    while (grower->node_count < nodes) {
        struct tree_node *best = NULL;
        for (struct tree_node *node = grower->nodes; node < grower->nodes + grower->node_count;
             node++)
            if (!node->left && node->choice.gain > (best ? best->choice.gain : 0))
                best = node;
        if (!best)
            return;
        split(grower, best, grower->node_count + 2 == nodes);
    }
}

static void grow_by_levels(struct grower *grower, int nodes) {
    _Alignas(64) float gains[MOST_BINS * BIN_FLOATS];
    for (int level = 0; level < grower->recipe->depth; level++) {
        struct tree_node *end = grower->nodes + grower->node_count;
        for (size_t i = 0; i < grower->block_count; i++) {
            bool any = false;
            for (const struct tree_node *node = grower->nodes; node < end; node++)
                if (node->histogram) {
                    add_gains(grower, node, &grower->binning->blocks[grower->blocks[i]], any,
                              gains);
                    any = true;
                }
            if (!any)
                return;
            grower->choices[i] = choose_in_block(grower, grower->blocks[i], gains,
                                                 hash_mix(grower->key, (uint64_t)level));
        }
        const struct split_choice choice = best_choice(grower, 0);
        for (struct tree_node *node = grower->nodes; node < end; node++)
            if (node->histogram && choice.gain > 0 && grower->node_count < nodes) {
                node->choice = choice;
                split(grower, node, level + 1 == grower->recipe->depth);
            }
    }
}

static void draw_rows(struct grower *grower, struct tree_node *root) {
    const uint64_t below = (uint64_t)(grower->recipe->row_share * 0x1p32);
    size_t learned = 0;
    for (uint32_t row = 0; row < grower->train_rows; row++) {
        grower->order[learned] = grower->spare[row - learned] = row;
        learned += hash_scramble(~grower->key + row) >> 32 < below;
    }
    memcpy(grower->order + learned, grower->spare,
           (grower->train_rows - learned) * sizeof(uint32_t));
    for (size_t row = grower->train_rows; row < grower->rows; row++)
        grower->order[row] = (uint32_t)row;
    *root = (struct tree_node){
        .rows = {{grower->order, learned}, {grower->order + learned, grower->rows - learned}}};
}

static void draw_blocks(struct grower *grower) {
    const size_t all = grower->binning->block_count;
    for (uint32_t i = 0; i < all; i++)
        grower->blocks[i] = i;
    grower->block_count = MIN(all, MOST_SEARCHED_COLUMNS / BLOCK_COLUMNS);
    if (grower->block_count < all)
        random_shuffle(&(struct random){hash_scramble(grower->key), 0}, grower->blocks, all);
}

void grower_grow(struct grower *grower, int leaves, uint64_t key) {
    struct tree_node *root = grower->nodes;
    grower->key = key;
    grower->node_count = 1;
    for (grower->unused_count = 0; grower->unused_count < grower->histogram_count;
         grower->unused_count++)
        grower->unused[grower->unused_count] =
            grower->histograms +
            (grower->histogram_count - 1 - grower->unused_count) * histogram_floats(grower);
    draw_rows(grower, root);
    root->low = -INFINITY;
    root->high = INFINITY;
    draw_blocks(grower);
    sum_pairs(grower, root);
    for (size_t plane = 0; plane < grower->planes; plane++) {
        const double mean =
            MAX(1e-9, root->sums[plane][1] / (double)MAX(1, root->rows[LEARNED].count));
        grower->ridges[plane] = (float)(grower->recipe->ridge * mean);
        grower->leasts[plane] = (float)(grower->recipe->least_rows * mean);
    }
    examine(grower, root, NULL);
    (grower->recipe->oblivious ? grow_by_levels : grow_best_first)(grower, 2 * leaves - 1);
}
