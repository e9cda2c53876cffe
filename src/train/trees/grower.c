#include "train/trees/grower.h"

#include "base/memory.h"
#include "base/random.h"
#include "train/trees/splitting.h"

#include <string.h>

/* A node without room for its histogram has its children's both counted, and none subtracted. */
enum { HISTOGRAM_BYTES = 48 << 20, LEAST_HISTOGRAMS = 4 };
enum { SHARED_CELLS = 1 << 18 }; /* less is not worth waking another thread for */

/* Where chance leaves a node nothing to gain, all its splits are considered at this discount. */
static const float LAST_RESORT = 1e-3F;

/* A leaf of just the least rows must not be refused for a rounding. */
static const float ROUNDED_DOWN = 0.9999F;

static size_t histogram_bins(const struct grower *grower) {
    return grower->planes * grower->binning->bins;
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
                              NEW(struct tree_node, 2 * leaves),
                              .plane[0].pairs = NEW(packed_pair, planes * job->train.count),
                              .order = NEW(uint32_t, rows + 1),
                              .spare = NEW(uint32_t, rows + 1),
                              .blocks = NEW(uint32_t, binning->block_count),
                              .choices = NEW(struct split_choice, 2 * binning->block_count),
                              .gains = NEW(float, 2 * leaves)};
    const size_t bytes = histogram_bins(grower) * sizeof(struct bin);
    grower->histogram_count =
        MIN(leaves + 2, MAX(LEAST_HISTOGRAMS, HISTOGRAM_BYTES / MAX(1, bytes)));
    grower->histograms = memory_aligned(grower->histogram_count, MAX(1, bytes));
    grower->unused = NEW(struct bin *, grower->histogram_count);
    return grower->plane[0].pairs && grower->nodes && grower->order && grower->spare &&
                   grower->blocks && grower->choices && grower->gains && grower->histograms &&
                   grower->unused
               ? SAEP_OK
               : FAIL_MEMORY(error);
}

void grower_free(struct grower *grower) {
    free(grower->plane[0].pairs);
    free(grower->nodes);
    free(grower->order);
    free(grower->spare);
    free(grower->histograms);
    free(grower->unused);
    free(grower->blocks);
    free(grower->choices);
    free(grower->gains);
}

void grower_fill(struct grower *grower, size_t index, const float *gradients,
                 const float *curvatures) {
    struct plane *plane = &grower->plane[index];
    plane->pairs = grower->plane[0].pairs + index * grower->train_rows;
    plane->units =
        grower->kernels->quantise(gradients, curvatures, grower->train_rows, plane->pairs);
    plane->gain_unit = plane->units.gradient / plane->units.curvature * plane->units.gradient;
}

static void release_histogram(struct grower *grower, struct tree_node *node) {
    if (node->histogram)
        grower->unused[grower->unused_count++] = node->histogram;
    node->histogram = NULL;
}

static bool weighs_at_least(const struct grower *grower, const struct tree_node *node,
                            float leaves) {
    for (size_t plane = 0; plane < grower->planes; plane++)
        if ((float)pair_curvature(node->sums[plane]) >= leaves * grower->plane[plane].least)
            return true;
    return false;
}

static struct split_question question_of(const struct grower *grower,
                                         const struct tree_node *node) {
    return (struct split_question){grower, node, node + 1,
                                   .key = hash_mix(grower->key, (uint64_t)(node - grower->nodes))};
}

static struct split_choice better(struct split_choice first, struct split_choice second) {
    return second.gain > first.gain ? second : first;
}

static struct split_choice best_of_blocks(const struct split_question *question) {
    struct split_choice best = {0};
    for (size_t i = 0; i < question->grower->block_count; i++)
        best = better(best, split_in_block(question, question->grower->blocks[i]));
    return best;
}

static struct split_choice or_last_resort(struct split_choice choice,
                                          struct split_question question) {
    if (choice.gain > 0)
        return choice;
    question.exhaustive = true;
    choice = best_of_blocks(&question);
    choice.gain *= LAST_RESORT;
    return choice;
}

static void take_choice(const struct grower *grower, struct tree_node *node,
                        struct split_choice choice) {
    const size_t lane = (size_t)choice.column % BLOCK_COLUMNS;
    node->choice = choice;
    for (size_t plane = 0; choice.gain > 0 && plane < grower->planes; plane++) {
        const struct bin *bin =
            grower_histogram(grower, node, plane,
                             &grower->binning->blocks[choice.column / BLOCK_COLUMNS]) +
            choice.code;
        node->chosen[plane] =
            (packed_pair)(uint32_t)bin->gradients[lane] << 32 | (uint32_t)bin->curvatures[lane];
    }
}

/* The smaller node is counted. The larger has its parent's histogram, less that, if `inherits`. */
struct siblings {
    const struct grower *grower;
    struct tree_node *nodes[2]; /* the second is optional */
    bool open[2], inherits;
};

static void count_rows(const struct grower *grower, const struct tree_node *node,
                       const struct tree_node *whole, const struct binned_block *block) {
    for (size_t plane = 0; plane < grower->planes; plane++)
        grower->kernels->count(&block->coded, grower->plane[plane].pairs, node->rows[LEARNED].items,
                               node->rows[LEARNED].count,
                               grower_histogram(grower, node, plane, block),
                               whole ? grower_histogram(grower, whole, plane, block) : NULL);
}

static void examine_block(void *context, size_t index) {
    const struct siblings *siblings = context;
    const struct grower *grower = siblings->grower;
    const struct binned_block *block = &grower->binning->blocks[grower->blocks[index]];
    count_rows(grower, siblings->nodes[0],
               siblings->open[1] && siblings->inherits ? siblings->nodes[1] : NULL, block);
    if (siblings->open[1] && !siblings->inherits)
        count_rows(grower, siblings->nodes[1], NULL, block);
    for (size_t side = 0; side < 2 && !grower->recipe->oblivious; side++) {
        if (!siblings->open[side])
            continue;
        const struct split_question question = question_of(grower, siblings->nodes[side]);
        grower->choices[side * grower->block_count + index] =
            split_in_block(&question, grower->blocks[index]);
    }
}

static void choose(struct grower *grower, struct tree_node *node, size_t side) {
    struct split_choice best = {0};
    for (size_t i = 0; i < grower->block_count; i++)
        best = better(best, grower->choices[side * grower->block_count + i]);
    take_choice(grower, node, or_last_resort(best, question_of(grower, node)));
    grower->gains[node - grower->nodes] = node->choice.gain;
}

/* Gives histograms, and unless the tree is oblivious choices, to those that can be split. */
static void examine(struct grower *grower, struct tree_node *smaller, struct tree_node *larger) {
    struct siblings siblings = {grower, {smaller, larger}, .inherits = larger && larger->histogram};
    for (size_t side = 0; side < 2 && siblings.nodes[side]; side++) {
        struct tree_node *node = siblings.nodes[side];
        siblings.open[side] = node->depth < grower->recipe->depth &&
                              node->rows[LEARNED].count > 1 && weighs_at_least(grower, node, 2);
        if (!node->histogram)
            node->histogram = grower->unused[--grower->unused_count];
    }
    const bool open = siblings.open[0] || siblings.open[1];
    if (open && smaller->rows[LEARNED].count * grower->block_count * BLOCK_COLUMNS > SHARED_CELLS)
        run_each(grower->run, grower->block_count, examine_block, &siblings);
    else
        for (size_t i = 0; open && i < grower->block_count; i++)
            examine_block(&siblings, i);
    for (size_t side = 0; side < 2 && siblings.nodes[side]; side++) {
        struct tree_node *node = siblings.nodes[side];
        if (siblings.open[side] && !grower->recipe->oblivious)
            choose(grower, node, side);
        if (!siblings.open[side] || grower->unused_count < 2)
            release_histogram(grower, node);
    }
}

/* Keeps the order on each side, so that later passes go through memory one way. */
static void partition(const struct grower *grower, const struct tree_node *node, size_t list,
                      struct tree_node *children) {
    const struct split_choice choice = node->choice;
    const struct binned_column *column = &grower->binning->columns[choice.column];
    const uint8_t *codes = grower->binning->blocks[choice.column / BLOCK_COLUMNS].coded.codes +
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
    const struct plane *own = &grower->plane[plane];
    const double step =
        -(double)own->units.gradient * pair_gradient(node->sums[plane]) /
        (own->units.curvature * MAX(1, (double)pair_curvature(node->sums[plane]) + own->ridge));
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
    const bool flipped =
        binning_code_goes_right(&grower->binning->columns[node->choice.column], node->choice.code);
    for (size_t plane = 0; plane < grower->planes; plane++) {
        children[flipped].sums[plane] = node->chosen[plane];
        children[!flipped].sums[plane] = node->sums[plane] - node->chosen[plane];
    }
    grower->gains[node - grower->nodes] = 0;
    if (!weighs_at_least(grower, children, 1) || !weighs_at_least(grower, children + 1, 1))
        return;
    bound_children(grower, node, children);
    partition(grower, node, LEARNED, children);
    partition(grower, node, OTHERS, children);
    const size_t side = children[1].rows[LEARNED].count < children[0].rows[LEARNED].count;
    struct tree_node *smaller = &children[side], *larger = &children[!side];
    grower->gains[grower->node_count] = grower->gains[grower->node_count + 1] = 0;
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
        const size_t best = grower->kernels->largest(grower->gains, (size_t)grower->node_count);
        if (!(grower->gains[best] > 0))
            return;
        split(grower, &grower->nodes[best], grower->node_count + 2 == nodes);
    }
}

static void grow_by_levels(struct grower *grower, int nodes) {
    for (int level = 0; level < grower->recipe->depth; level++) {
        struct tree_node *end = grower->nodes + grower->node_count;
        const struct split_question question = {grower, grower->nodes, end,
                                                .key = hash_mix(grower->key, (uint64_t)level)};
        const struct split_choice choice = or_last_resort(best_of_blocks(&question), question);
        for (struct tree_node *node = grower->nodes; node < end; node++)
            if (node->histogram && choice.gain > 0 && grower->node_count < nodes) {
                take_choice(grower, node, choice);
                split(grower, node, level + 1 == grower->recipe->depth);
            }
    }
}

/* A random byte decides each row. */
static void draw_rows(struct grower *grower, struct tree_node *root) {
    const uint64_t below = (uint64_t)(grower->recipe->row_share * 256 + 0.5F);
    const size_t rows = grower->train_rows;
    uint32_t *order = grower->order, *spare = grower->spare;
    size_t learned = 0;
    for (size_t row = 0; row < rows;) {
        uint64_t bits = hash_scramble(~grower->key + row);
        for (const size_t end = MIN(rows, row + sizeof bits); row < end; row++, bits >>= 8) {
            order[learned] = spare[row - learned] = (uint32_t)row;
            learned += (bits & 0xff) < below;
        }
    }
    memcpy(order + learned, spare, (rows - learned) * sizeof *order);
    for (size_t row = rows; row < grower->rows; row++)
        order[row] = (uint32_t)row;
    *root =
        (struct tree_node){.rows = {{order, learned}, {order + learned, grower->rows - learned}},
                           .low = -INFINITY,
                           .high = INFINITY};
}

static void weigh_root(struct grower *grower, struct tree_node *root) {
    const struct rows rows = root->rows[LEARNED];
    for (size_t index = 0; index < grower->planes; index++) {
        struct plane *plane = &grower->plane[index];
        packed_pair sum = 0;
        for (size_t i = 0; i < rows.count; i++)
            sum += plane->pairs[rows.items[i]];
        root->sums[index] = sum;
        const float mean = (float)pair_curvature(sum) / (float)MAX(1, rows.count);
        plane->ridge = grower->recipe->ridge * mean;
        plane->least = MAX(1, ROUNDED_DOWN * grower->recipe->least_rows * mean);
    }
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
    grower->gains[0] = 0;
    for (grower->unused_count = 0; grower->unused_count < grower->histogram_count;
         grower->unused_count++)
        grower->unused[grower->unused_count] =
            grower->histograms +
            (grower->histogram_count - 1 - grower->unused_count) * histogram_bins(grower);
    draw_rows(grower, root);
    draw_blocks(grower);
    weigh_root(grower, root);
    examine(grower, root, NULL);
    (grower->recipe->oblivious ? grow_by_levels : grow_best_first)(grower, 2 * leaves - 1);
}
