#include "train/trees/splitting.h"

#include "base/random.h"

enum { ONE = STRIDE_UNIT };

/* The codes that are tried: evenly spaced from a random start, in units of 1 / ONE. */
struct sample {
    uint32_t starts[BLOCK_COLUMNS], strides[BLOCK_COLUMNS];
    struct split_search search; /* its limits count them */
    size_t most;
    bool sparse; /* or else they are each column's first */
};

static struct sample draw_sample(const struct split_question *question, size_t index) {
    const struct binned_block *block = &question->grower->binning->blocks[index];
    const uint32_t share = (uint32_t)(question->grower->recipe->column_share * ONE);
    struct sample sample = {0};
    uint64_t bits = 0;
    for (size_t i = 0; i < block->coded.columns; i++) {
        bits = i % 2 ? bits >> 32 : hash_scramble(question->key + index * BLOCK_COLUMNS + i);
        const uint32_t stride = sample.strides[i] = question->exhaustive ? ONE : block->strides[i];
        const uint32_t start = sample.starts[i] = (uint32_t)((bits >> 16 & 0xffff) * stride / ONE);
        const uint32_t count = (block->splits[i] * ONE + stride - 1 - start) / stride;
        const uint32_t tried = count * (question->exhaustive | ((bits & 0xffff) < share));
        sample.search.limits[i] = (int32_t)tried;
        sample.most = MAX(sample.most, tried);
        sample.sparse |= stride > ONE;
    }
    return sample;
}

static size_t code_at(const struct sample *sample, size_t column, size_t place) {
    return (sample->starts[column] + place * sample->strides[column]) / ONE;
}

/* All columns go as far as the longest, since branches would cost more than they save. */
static void gather(const struct sample *sample, const struct bin *histogram, struct bin *tried) {
    for (size_t i = 0; i < BLOCK_COLUMNS; i++)
        for (size_t place = 0; place < sample->most; place++) {
            const size_t code =
                code_at(sample, i, place) * (place < (size_t)sample->search.limits[i]);
            tried[place].gradients[i] = histogram[code].gradients[i];
            tried[place].curvatures[i] = histogram[code].curvatures[i];
        }
}

struct split_choice split_in_block(const struct split_question *question, size_t index) {
    const struct grower *grower = question->grower;
    const struct binned_block *block = &grower->binning->blocks[index];
    struct sample sample = draw_sample(question, index);
    _Alignas(64) float gains[MOST_BINS * BLOCK_COLUMNS];
    _Alignas(64) struct bin tried[MOST_BINS];
    struct split_scoring scoring = {sample.most,
                                    .directions = block->constrained ? block->directions : NULL};
    for (const struct tree_node *node = question->nodes; node < question->end; node++)
        for (size_t i = 0; node->histogram && i < grower->planes; i++) {
            const struct plane *plane = &grower->plane[i];
            const struct bin *histogram = grower_histogram(grower, node, i, block);
            scoring.gradient = pair_gradient(node->sums[i]);
            scoring.curvature = pair_curvature(node->sums[i]);
            scoring.ridge = plane->ridge;
            scoring.least_curvature = plane->least;
            scoring.gain_unit = plane->gain_unit;
            if (sample.sparse)
                gather(&sample, histogram, tried);
            grower->kernels->score(&scoring, sample.sparse ? tried : histogram, gains);
            scoring.accumulate = true;
        }
    if (!scoring.accumulate)
        return (struct split_choice){0};
    grower->kernels->search(gains, sample.most, &sample.search);
    size_t best = 0;
    for (size_t i = 1; i < BLOCK_COLUMNS; i++)
        best = sample.search.gains[i] > sample.search.gains[best] ? i : best;
    return (struct split_choice){sample.search.gains[best], (int)(index * BLOCK_COLUMNS + best),
                                 (int)code_at(&sample, best, (size_t)sample.search.bins[best])};
}
