#include "data/table/integers.h"

#include "base/memory.h"
#include "data/table/names.h"
#include "data/table/order.h"

enum {
    SAMPLED_CELLS = 2000000, /* of a whole table */
    LEAST_SAMPLED = 2048,
    MOST_SAMPLED = 200000,
    TARGET_ROWS = 20000,
    TARGET_INPUTS = 128,
    INDICATORS = 8,    /* of classes, or of a category's first words */
    LEAST_ORDERED = 5, /* fewer values line up by chance, as the three irises do */
    FEW_CODES = 32     /* up to this many get a knot each, so little hangs on their kind */
};

static const char *const AMOUNT_WORDS[] = {
    "count",    "counts", "num",     "n",       "total", "sum",       "amount",     "qty",
    "quantity", "rating", "ratings", "stars",   "score", "quality",   "rank",       "points",
    "price",    "cost",   "salary",  "income",  "age",   "size",      "population", "distance",
    "year",     "years",  "month",   "months",  "week",  "weeks",     "day",        "days",
    "hour",     "hours",  "minutes", "seconds", "time",  "timestamp", "date",       NULL};

static bool is_named_as_code(const char *name) {
    static const char *const codes[] = {
        "id",       "code",    "zip",        "zipcode",     "postcode", "postal",   "sku",
        "fips",     "type",    "category",   "class",       "label",    "cluster",  "status",
        "mode",     "store",   "shop",       "branch",      "station",  "site",     "department",
        "dept",     "product", "item",       "brand",       "user",     "customer", "account",
        "merchant", "vendor",  "supplier",   "country",     "region",   "state",    "county",
        "district", "city",    "occupation", "nationality", "species",  "digit",    NULL};
    static const char *const relations[] = {"of",   "per", "to",    "in",   "at",
                                            "from", "by",  "since", "with", NULL};
    /* item_01, item_02 and so on are as likely counts of those items. */
    return *name && !is_digit(name[strlen(name) - 1]) && name_ends_in(name, codes) &&
           !name_has_word(name, relations) && !name_has_word(name, AMOUNT_WORDS);
}

/* Seconds since 1970, or their thousandths and so on, from 2001 to 2039. */
static bool is_timestamp(double value) {
    while (value >= 1e12)
        value /= 1000;
    return value >= 1e9 && value < 2.2e9;
}

/* Long numbers of one length that lie far apart, are not round, and yet come again and again. */
static bool is_shaped_as_codes(const struct grouping *grouping) {
    const struct group *groups = grouping->groups;
    const double middle = groups[grouping->count / 2].value;
    if (is_timestamp(middle) || middle < 1e4)
        return false;
    if (middle >= LONGEST_INTEGER)
        return true;
    double least = 1e4;
    while (least * 10 <= middle)
        least *= 10;
    size_t alike = 0, round = 0;
    for (size_t i = 0; i < grouping->count; i++) {
        alike += groups[i].value >= least && groups[i].value < least * 10 ? groups[i].rows : 0;
        round += fmod(groups[i].value, 5) == 0 || fmod(groups[i].value, 10) == 9;
    }
    const double spread = groups[grouping->count * 3 / 4].value - groups[grouping->count / 4].value;
    return grouping->count > FEW_CODES && grouping->present >= 4 * grouping->count &&
           alike * 10 >= grouping->present * 9 && round * 2 < grouping->count &&
           spread > 8 * (double)grouping->count;
}

/* Among hundreds of columns, only two halves of the classes are tried, for the time it takes. */
saep_status target_sample_create(const struct table *table, struct selection rows,
                                 const struct targets *targets, struct target_sample *sample,
                                 saep_error *error) {
    const int most = table->column_count > TARGET_INPUTS ? 2 : INDICATORS;
    const int features = !targets ? 0 : MAX(MIN(targets->classes, most) - 1, 1);
    const size_t wanted = SAMPLED_CELLS / MAX(table->column_count, 1);
    const size_t count = MIN(rows.count, CLAMP(wanted, LEAST_SAMPLED, MOST_SAMPLED));
    *sample = (struct target_sample){count, 0, NEW(double, (size_t)features *count)};
    for (int indicator = 0; sample->features && indicator < features; indicator++) {
        double *feature = sample->features + sample->count * count;
        for (size_t i = 0; i < count; i++) {
            const size_t row = sampled(targets->rows, i, count);
            feature[i] = targets->classes ? (double)(targets->labels[row] % most == indicator)
                                          : targets->values[row];
        }
        sample->count += order_standardise(feature, count);
    }
    return sample->features ? SAEP_OK : FAIL_MEMORY(error);
}

static bool most_rows_repeat(const struct grouping *grouping, bool whole_table) {
    size_t repeated = 0;
    for (size_t i = 0; i < grouping->count; i++)
        repeated +=
            grouping->groups[i].rows >= (whole_table ? 3 : 2) ? grouping->groups[i].rows : 0;
    return grouping->count >= 2 && repeated * 2 > grouping->present;
}

static bool groups_are_codes(struct grouping *grouping, bool named,
                             const struct target_sample *target) {
    struct order order = {0};
    for (size_t i = 0; i < target->count; i++)
        order_add(grouping, target->features + i * target->rows, true, &order);
    if (named || is_shaped_as_codes(grouping))
        return order.shared - order.error <= (named ? 0.7 : 0.3) * order.variance;
    /* Mostly 0 is the mark of an amount, however irregular its effect. */
    if (grouping->groups->value == 0 && grouping->groups->rows * 2 > grouping->present)
        return false;
    return order.shared + 2 * order.error < 0.5 * order.variance;
}

saep_status integers_are_codes(const struct column *column, struct selection rows,
                               const struct profile *profile, const struct target_sample *target,
                               bool *codes, saep_error *error) {
    const bool named = is_named_as_code(column->name);
    bool long_words = false;
    for (size_t word = 0; word < column->words.count && !long_words; word++)
        long_words = fabs(word_number(column, words_text(&column->words, word))) >= LONGEST_INTEGER;
    *codes = false;
    if (name_has_word(column->name, AMOUNT_WORDS) ||
        (!long_words && profile->distinct_numbers <= (named ? 2 : FEW_NUMBERS / 2)))
        return SAEP_OK;
    SCOPED(grouping_free) struct grouping grouping;
    TRY(grouping_create(column, rows, target->rows, &grouping, error));
    if (!most_rows_repeat(&grouping, rows.count == target->rows))
        return SAEP_OK;
    TRY(grouping_sort(&grouping, error));
    *codes = groups_are_codes(&grouping, named, target);
    return SAEP_OK;
}

/* One that only rises or only falls counts the rows, which may be sorted by class. */
static void add_input(struct grouping *grouping, const struct column *column, struct selection rows,
                      double *feature, struct order *order) {
    size_t numbers = 0, rises = 0, falls = 0;
    for (size_t i = 0; i < grouping->rows; i++) {
        feature[i] = cell_number(column, selected(rows, sampled(rows.count, i, grouping->rows)));
        numbers += !isnan(feature[i]);
        rises += i && feature[i] > feature[i - 1];
        falls += i && feature[i] < feature[i - 1];
    }
    if (numbers * 2 > grouping->rows || !column->codes) {
        if (rises && falls && order_standardise(feature, grouping->rows))
            order_add(grouping, feature, false, order);
        return;
    }
    for (uint32_t word = 0; word < MIN(column->words.count, INDICATORS); word++) {
        for (size_t i = 0; i < grouping->rows; i++)
            feature[i] =
                column->codes[selected(rows, sampled(rows.count, i, grouping->rows))] == word;
        if (order_standardise(feature, grouping->rows))
            order_add(grouping, feature, false, order);
    }
}

/* Rising to one peak and falling to a thin tail, within chance, as counts and ratings do. */
static bool has_one_peak(const struct grouping *grouping) {
    const struct group *groups = grouping->groups;
    size_t peak = 0;
    for (size_t i = 1; i < grouping->count; i++)
        peak = groups[i].rows > groups[peak].rows ? i : peak;
    for (size_t i = 1; i < grouping->count; i++) {
        const double rise = (double)groups[i].rows - groups[i - 1].rows;
        if ((i <= peak ? -rise : rise) > 2 * sqrt(groups[i].rows + groups[i - 1].rows))
            return false;
    }
    return MIN(groups[0].rows, groups[grouping->count - 1].rows) * 10 < groups[peak].rows;
}

static enum integers judge_target(struct grouping *grouping, const struct table *table,
                                  const bool *inputs, struct selection rows, const char *name,
                                  double *feature) {
    const size_t count = grouping->count;
    static const char *const counts[] = {"n", "num", "count", NULL};
    if (name_ends_in(name, AMOUNT_WORDS) || name_has_word(name, counts))
        return INTEGERS_AMOUNTS;
    if (count < LEAST_ORDERED || grouping->present < 4 * count)
        return INTEGERS_UNKNOWN;
    const bool named = is_named_as_code(name), few = count <= FEW_NUMBERS;
    const double span = grouping->groups[count - 1].value - grouping->groups[0].value;
    if (named ? few : !few && span >= 1.1 * (double)count)
        return INTEGERS_UNKNOWN;
    struct order order = {0};
    const size_t columns = MIN(table->column_count, TARGET_INPUTS);
    for (size_t i = 0; i < columns; i++) {
        const size_t input = sampled(table->column_count, i, columns);
        if (inputs[input] && !name_is_identifier(table->columns[input].name))
            add_input(grouping, &table->columns[input], rows, feature, &order);
    }
    if (!few)
        return count <= MAX_CLASSES && order.shared + order.error < 0.5 * order.variance
                   ? INTEGERS_CODES
                   : INTEGERS_UNKNOWN;
    const bool ordered = has_one_peak(grouping) ? order.linear >= 0.5 * order.variance
                                                : order.linear > 0.85 * order.variance;
    return ordered ? INTEGERS_AMOUNTS : INTEGERS_UNKNOWN;
}

saep_status integers_of_target(const struct table *table, const bool *inputs,
                               const struct column *target, struct selection rows,
                               enum integers *integers, saep_error *error) {
    SCOPED(grouping_free) struct grouping grouping;
    TRY(grouping_create(target, rows, TARGET_ROWS, &grouping, error));
    OWNED double *feature = NEW(double, grouping.rows);
    TRY(feature ? grouping_sort(&grouping, error) : FAIL_MEMORY(error));
    *integers =
        judge_target(&grouping, table, inputs, rows, target->name ? target->name : "", feature);
    return SAEP_OK;
}
