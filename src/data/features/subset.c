/* A byte has a price, in gain. Each knot and level stays if it earns its bytes at that price, and
 * each feature if what stays of it also earns its name and its weights. The price is then raised
 * until the subset fits. */
#include "data/features/subset.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

enum { KNOT_BYTES = 4, FEATURE_BYTES = 7, NAME_BYTES = 4, BISECTIONS = 14 };

/* A byte that explains less than this share of the whole adds nothing, whatever room there is. */
static const double LEAST_PRICE = 2e-8;
/* An unread column keeps its place, and so the exports their arguments, if the names are this
 * cheap.
 */
static const double UNREAD_SHARE = 0.01, UNREAD_BYTES = 48;

struct market {
    const struct importance *importance;
    struct subset_prices prices;
    double price;
    int best; /* the feature that gains most; with an infinite price, the only one */
};

struct part {
    const struct feature *feature;
    const struct input *input;
    const float *gains;
    int best_level;
};

static struct part part_at(const struct importance *importance, int index, const float *gains) {
    const struct feature *feature = &importance->features->items[index];
    struct part part = {feature, &importance->schema->inputs[feature->input], gains, 0};
    float most = gains[0];
    for (int slot = 1; !feature->knots && slot < feature->slots - 1; slot++)
        if (gains[slot] > most)
            most = gains[part.best_level = slot];
    return part;
}

static double slot_bytes(const struct market *market, struct part part, int slot, int width) {
    const size_t own = part.feature->knots ? KNOT_BYTES : strlen(part.input->levels[slot]) + 1;
    return (double)own + width * market->prices.weight_bytes;
}

/* Most levels do not earn one byte, which saves measuring their texts. */
static inline bool keeps_slot(const struct market *market, struct part part, int slot) {
    const bool needed = part.feature->knots ? slot == 0 || slot == part.feature->slots - 2
                                            : slot == part.best_level;
    return needed || (part.gains[slot] > market->price &&
                      part.gains[slot] >
                          market->price * slot_bytes(market, part, slot, market->prices.embedding));
}

double feature_fixed_bytes(const struct importance *importance, const struct feature *feature) {
    const struct input *inputs = importance->schema->inputs;
    double bytes = FEATURE_BYTES + NAME_BYTES + (double)strlen(inputs[feature->input].name);
    if (feature->part == PART_PAIR)
        bytes += NAME_BYTES + (double)strlen(inputs[feature->statistic.other].name);
    return feature_is_statistic(feature) ? bytes + FEATURE_BYTES + feature->statistic.buckets
                                         : bytes;
}

/* Adds the feature's size, and says whether it stays. */
static bool weigh(const struct market *market, int index, struct part part,
                  struct subset_size *size) {
    int slots = 1;
    double gain = 0, own = feature_fixed_bytes(market->importance, part.feature);
    for (int slot = 0; slot < part.feature->slots - 1; slot++)
        if (keeps_slot(market, part, slot)) {
            slots++;
            gain += part.gains[slot];
            own += slot_bytes(market, part, slot, 0);
        }
    const double width =
        CLAMP(slots - 2, 1, market->prices.embedding) * market->prices.weight_bytes;
    own += slots * width;
    const double bytes = own + market->prices.readers * width;
    if (index != market->best && index >= market->importance->kept &&
        !(gain > market->price * bytes))
        return false;
    size->bytes += bytes;
    size->own_bytes += own;
    return true;
}

static struct subset_size size_at(const struct market *market) {
    const struct features *features = market->importance->features;
    struct subset_size size = {0};
    const float *gains = market->importance->gains;
    for (int i = 0; i < features->count; gains += features->items[i++].slots)
        weigh(market, i, part_at(market->importance, i, gains), &size);
    return size;
}

static struct market open_market(const struct importance *importance, struct subset_prices prices,
                                 double bytes, bool *whole) {
    struct market market = {importance, prices, .best = 0};
    double total = 1e-30, most = -1;
    const float *gains = importance->gains;
    for (int i = 0; i < importance->features->count; i++) {
        double gain = 0;
        for (int slot = 0; slot < importance->features->items[i].slots; slot++)
            gain += *gains++;
        market.best = gain > most ? i : market.best;
        most = MAX(most, gain);
        total += gain;
    }
    double low = market.price = LEAST_PRICE * total, high = total;
    *whole = size_at(&market).bytes <= bytes;
    for (int step = 0; !*whole && step < BISECTIONS; step++) {
        market.price = sqrt(low * high);
        *(size_at(&market).bytes <= bytes ? &high : &low) = market.price;
    }
    market.price = *whole ? low : high;
    return market;
}

struct subset_size subset_measure(const struct importance *importance, struct subset_prices prices,
                                  double bytes) {
    bool whole;
    const struct market market = open_market(importance, prices, bytes, &whole);
    struct subset_size size = size_at(&market);
    size.whole = whole;
    return size;
}

/* `input` is the new schema's, whose levels it narrows too. */
static bool copy_part(const struct market *market, struct part part, struct input *input,
                      struct feature *feature) {
    if (!feature_copy(part.feature, feature))
        return false;
    feature->slots = 1;
    size_t levels = 0;
    for (int slot = 0; slot < part.feature->slots - 1; slot++) {
        const bool kept = keeps_slot(market, part, slot);
        if (feature->knots && kept)
            feature->knots[feature->slots - 1] = part.feature->knots[slot];
        else if (kept)
            input->levels[levels++] = input->levels[slot];
        else if (!feature->knots)
            free(input->levels[slot]);
        feature->slots += kept;
    }
    input->level_count = feature->knots ? input->level_count : levels;
    return true;
}

enum reading { READ_AT_ALL = 1, READ_LEVELS = 2 };

static void drop_unread(struct schema *schema, struct features *features, const uint8_t *read,
                        double bytes) {
    double names = 0;
    for (size_t i = 0; i < schema->input_count; i++)
        names += read[i] ? 0 : NAME_BYTES + (double)strlen(schema->inputs[i].name);
    const bool cheap = bytes > 0 && names <= MAX(UNREAD_BYTES, UNREAD_SHARE * bytes);
    size_t kept = 0;
    for (size_t i = 0; i < schema->input_count; i++) {
        struct input *input = &schema->inputs[i];
        while (!(read[i] & READ_LEVELS) && input->level_count)
            free(input->levels[--input->level_count]);
        for (int k = 0; read[i] && k < features->count; k++) {
            struct feature *feature = &features->items[k];
            feature->input = feature->input == (int)i ? (int)kept : feature->input;
            if (feature->part == PART_PAIR && feature->statistic.other == (int)i)
                feature->statistic.other = (int)kept;
        }
        if (read[i] || cheap)
            schema->inputs[kept++] = *input;
        else
            input_free(input);
    }
    schema->input_count = kept;
}

saep_status subset_create(const struct importance *importance, struct subset_prices prices,
                          double bytes, struct schema *schema, struct features *features,
                          saep_error *error) {
    bool whole;
    const struct market market = open_market(importance, prices, bytes, &whole);
    const struct features *all = importance->features;
    TRY(schema_copy(importance->schema, schema, error));
    *features = (struct features){.items = NEW(struct feature, (size_t)all->count)};
    uint8_t *read = NEW(uint8_t, schema->input_count);
    bool copied = read && features->items, hashes = false;
    const float *gains = importance->gains;
    for (int i = 0; copied && i < all->count; gains += all->items[i++].slots) {
        const struct part part = part_at(importance, i, gains);
        if (!weigh(&market, i, part, &(struct subset_size){0}))
            continue;
        read[part.feature->input] |= part.feature->knots ? READ_AT_ALL : READ_LEVELS;
        read[feature_partner(part.feature)] |= READ_AT_ALL;
        hashes |= feature_is_statistic(part.feature);
        copied = copy_part(&market, part, &schema->inputs[part.feature->input],
                           &features->items[features->count++]);
    }
    copied = copied && (!hashes || alphabet_copy(&all->alphabet, &features->alphabet));
    if (copied)
        drop_unread(schema, features, read, bytes);
    free(read);
    return copied ? SAEP_OK : FAIL_MEMORY(error);
}
