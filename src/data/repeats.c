/* Equal rows are not always copies. In a table of a few coarse columns they meet by chance, later
 * rows will meet them too, and keeping them together would hold out whole kinds of rows. */
#include "data/repeats.h"

#include "base/memory.h"
#include "base/random.h"
#include "data/cells/words.h"

#include <math.h>
#include <string.h>

enum { MANY_SETS = 50, MANY_TIMES = 12, LEAST_GROUPS = 10 };
static const double UNLIKELY = 0.02;

/* The rows that have the same inputs. */
struct set {
    uint32_t first, size;
    bool disagrees; /* about the target */
    /* Of the other rows: how many share its rarest value, and the chance that one of those shares
     * the rest too if the columns are independent. */
    uint32_t nearby;
    double chance;
};

struct finder {
    const struct schema *schema;
    const struct dataset *dataset;
    struct rows rows;
    uint32_t *set_of; /* by place in `rows` */
    struct set *sets;
    size_t set_count;
};

static uint32_t bits_of(float value) {
    uint32_t bits;
    value = isnan(value) ? NAN : value + 0.0F;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* A category of mostly rare levels is an identifier, in which copies may differ. */
static void hash_column(const float *column, const struct input *input, struct rows rows,
                        uint64_t *hashes) {
    size_t unknown = 0;
    for (size_t i = 0; i < rows.count; i++)
        unknown += isnan(cell_value(input, column[rows.items[i]])) != 0;
    const bool identifier = input->level_count && 2 * unknown >= rows.count;
    for (size_t i = 0; i < rows.count; i++) {
        const float cell = column[rows.items[i]];
        hashes[i] = hash_scramble(hashes[i] + bits_of(identifier ? cell_value(input, cell) : cell));
    }
}

static void hash_rows(const struct finder *finder, uint64_t *hashes) {
    const struct dataset *dataset = finder->dataset;
    const size_t size = shape_size(finder->schema->image);
    for (size_t i = 0; dataset->pixels && i < finder->rows.count; i++)
        hashes[i] = hash_bytes(0, dataset->pixels + finder->rows.items[i] * size, size);
    const size_t samples = schema_samples(finder->schema);
    for (size_t i = 0; dataset->samples && i < finder->rows.count; i++)
        hashes[i] = hash_bytes(0, dataset->samples + finder->rows.items[i] * samples,
                               samples * sizeof(float));
    for (size_t input = 0; dataset->columns && input < finder->schema->input_count; input++)
        hash_column(dataset->columns[input], &finder->schema->inputs[input], finder->rows, hashes);
}

static bool find_sets(struct finder *finder) {
    const struct targets *targets = &finder->dataset->targets;
    OWNED uint64_t *hashes = NEW(uint64_t, finder->rows.count);
    SCOPED(words_free) struct words seen = {0};
    if (!hashes)
        return false;
    hash_rows(finder, hashes);
    for (size_t i = 0; i < finder->rows.count; i++) {
        finder->set_of[i] = words_add(&seen, (const char *)&hashes[i], sizeof *hashes);
        if (finder->set_of[i] == NO_WORD)
            return false;
        struct set *set = &finder->sets[finder->set_of[i]];
        const uint32_t row = finder->rows.items[i];
        if (!set->size++)
            *set = (struct set){row, 1, .nearby = UINT32_MAX, .chance = !!finder->dataset->columns};
        set->disagrees |= targets_at(targets, row) != targets_at(targets, set->first);
    }
    finder->set_count = seen.count;
    return true;
}

static bool weigh_column(const struct finder *finder, const float *column, uint32_t *counts) {
    SCOPED(words_free) struct words seen = {0};
    memset(counts, 0, finder->rows.count * sizeof *counts);
    for (size_t i = 0; i < finder->rows.count; i++) {
        const uint32_t bits = bits_of(column[finder->rows.items[i]]);
        const uint32_t value = words_add(&seen, (const char *)&bits, sizeof bits);
        if (value == NO_WORD)
            return false;
        counts[value]++;
    }
    for (struct set *set = finder->sets; set < finder->sets + finder->set_count; set++) {
        const uint32_t bits = bits_of(column[set->first]);
        const uint32_t others =
            counts[words_find(&seen, (const char *)&bits, sizeof bits)] - set->size;
        if (set->nearby != UINT32_MAX)
            set->chance *=
                MAX(others, set->nearby) / (double)MAX(1, finder->rows.count - set->size);
        set->nearby = MIN(others, set->nearby);
    }
    return true;
}

/* A bound on Poisson's chance of this many equal rows. */
static bool is_unlikely(const struct set *set) {
    const double expected = set->chance * ((double)set->nearby + set->size);
    double bound = 1;
    for (uint32_t k = 1; expected < 1 && k < set->size && bound >= UNLIKELY; k++)
        bound *= expected / k;
    return bound < UNLIKELY;
}

static bool all_unlikely(const struct finder *finder) {
    for (size_t i = 0; i < finder->set_count; i++)
        if (finder->sets[i].size > 1 && !is_unlikely(&finder->sets[i]))
            return false;
    return true;
}

static uint32_t common_divisor(uint32_t a, uint32_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* Leaves a size above 1 only to the sets of copies. */
static bool judge_sets(const struct finder *finder, uint32_t *scratch) {
    size_t repeated = 0, disagreeing = 0;
    uint32_t divisor = 0;
    for (const struct set *set = finder->sets; set < finder->sets + finder->set_count; set++) {
        repeated += set->size > 1 ? set->size : 0;
        disagreeing += set->disagrees ? set->size : 0;
        divisor = common_divisor(set->size, divisor);
    }
    /* The whole table is there several times. */
    if (divisor > 1 && finder->set_count >= MANY_SETS && finder->schema->input_count > 1)
        return true;
    /* Copies agree, so rows that mostly disagree are separate observations. So are those of a table
     * that goes through the same few inputs again and again. */
    const bool observed =
        2 * disagreeing > repeated || finder->set_count * MANY_TIMES < finder->rows.count;
    for (size_t i = 0; !observed && finder->dataset->columns && i < finder->schema->input_count &&
                       !all_unlikely(finder);
         i++)
        if (!weigh_column(finder, finder->dataset->columns[i], scratch))
            return false;
    for (struct set *set = finder->sets; set < finder->sets + finder->set_count; set++)
        if (observed || !is_unlikely(set))
            set->size = 1;
    return true;
}

static uint32_t root_of(uint32_t *parents, uint32_t group) {
    while (parents[group] != group)
        group = parents[group] = parents[parents[group]];
    return group;
}

/* No merger makes a group too large for folds of about one size. */
static saep_status merge(const struct finder *finder, uint32_t **merged, saep_error *error) {
    const struct dataset *dataset = finder->dataset;
    const size_t count = count_groups(dataset);
    OWNED uint32_t *parents = NEW(uint32_t, 2 * count);
    uint32_t *groups = parents ? NEW(uint32_t, dataset->rows) : NULL;
    if (!groups)
        return FAIL_MEMORY(error);
    uint32_t *sizes = parents + count;
    for (uint32_t group = 0; group < count; group++)
        parents[group] = group;
    for (size_t i = 0; i < finder->rows.count; i++)
        sizes[group_of(dataset, finder->rows.items[i])]++;
    for (size_t i = 0; i < finder->rows.count; i++) {
        const struct set *set = &finder->sets[finder->set_of[i]];
        const uint32_t a = root_of(parents, group_of(dataset, set->first));
        const uint32_t b = root_of(parents, group_of(dataset, finder->rows.items[i]));
        if (set->size > 1 && a != b &&
            sizes[a] + sizes[b] <= MAX(2, finder->rows.count / LEAST_GROUPS)) {
            parents[b] = a;
            sizes[a] += sizes[b];
            *merged = groups;
        }
    }
    for (uint32_t row = 0; row < dataset->rows; row++)
        groups[row] = root_of(parents, group_of(dataset, row));
    if (!*merged)
        free(groups);
    return SAEP_OK;
}

saep_status repeats_group(const struct schema *schema, const struct dataset *dataset,
                          struct rows rows, uint32_t **groups, saep_error *error) {
    OWNED uint32_t *set_of = NEW(uint32_t, 2 * rows.count);
    OWNED struct set *sets = NEW(struct set, rows.count);
    struct finder finder = {schema, dataset, rows, set_of, .sets = sets};
    *groups = NULL;
    if (!set_of || !sets || !find_sets(&finder))
        return FAIL_MEMORY(error);
    if (finder.set_count == rows.count)
        return SAEP_OK;
    return judge_sets(&finder, set_of + rows.count) ? merge(&finder, groups, error)
                                                    : FAIL_MEMORY(error);
}
