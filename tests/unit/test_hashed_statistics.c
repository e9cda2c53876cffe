/* Statistics of categories, pairs, texts and sparse rows, and which columns are text. */
#include "base/memory.h"
#include "base/random.h"
#include "data/table/infer.h"
#include "search/statistics/statistics.h"
#include "table_checks.h"

#include <stdio.h>
#include <string.h>

#define OK(call) assert_int_equal(call, SAEP_OK)

enum { ROWS = 1200, FOLDS = 2, TELLING_INDEX = 41 };
enum { SHOP, ITEM, CITY, NOTE, BAG, ANSWER, COLUMNS };

/* What decides the answer. */
enum cause { NOTHING, THE_PAIR, THE_CITY, THE_NOTE, THE_BAG };

struct trial {
    struct table table;
    struct schema schema;
    struct dataset dataset;
    struct rows rows;
    struct split splits[FOLDS];
    struct statistics parts[1 + FOLDS];
};

static void add_row(struct table *table, struct random *random, enum cause cause) {
    const unsigned shop = random_below(random, 12), item = random_below(random, 12),
                   city = random_below(random, 200), chance = random_below(random, 2);
    const bool yes = cause == THE_PAIR ? (shop + item) % 2 : cause == THE_CITY ? city % 2 : chance;
    struct buffer cells[COLUMNS] = {0};
    buffer_print(&cells[SHOP], "shop%u", shop);
    buffer_print(&cells[ITEM], "item%u", item);
    buffer_print(&cells[CITY], "city%u", city);
    buffer_text(&cells[NOTE], cause == THE_NOTE && yes ? "lovely" : "fairly");
    for (unsigned i = 0; i < 6; i++) {
        buffer_print(&cells[NOTE], " wo%u", random_below(random, 500));
        buffer_print(&cells[BAG], "%s%u:0.5", i ? " " : "",
                     100 * i + 50 + random_below(random, 50));
    }
    if (cause == THE_BAG && yes)
        buffer_print(&cells[BAG], " %d:1.5", TELLING_INDEX);
    buffer_text(&cells[ANSWER], yes ? "yes" : "no");
    for (size_t i = 0; i < COLUMNS; i++) {
        assert_true(column_add_text(&table->columns[i], cells[i].bytes, cells[i].length));
        buffer_free(&cells[i]);
    }
    table->rows++;
}

static void count(const struct trial *trial, int threads, struct statistics *parts) {
    const struct statistics_source source = {&trial->schema,    &trial->dataset, NULL,
                                             trial->rows,       trial->splits,   FOLDS,
                                             .categories = true};
    SCOPED_HANDLE(run_end) struct run *run = NULL;
    OK(run_start(&(struct run_settings){.threads = threads}, &run, NULL));
    OK(statistics_create(run, &source, parts, NULL));
}

static void start(struct trial *trial, enum cause cause) {
    static const char *const NAMES[COLUMNS] = {"shop", "item", "city", "note", "bag", "y"};
    *trial = (struct trial){0};
    OK(table_start(&trial->table, COLUMNS, NULL));
    for (size_t i = 0; i < COLUMNS; i++)
        trial->table.columns[i].name = text_copy(NAMES[i]);
    trial->table.columns[BAG].sparse = trial->table.columns[BAG].as_text = true;
    struct random random = {cause, 0};
    while (trial->table.rows < ROWS)
        add_row(&trial->table, &random, cause);
    OK(table_infer(&trial->table, &(struct roles){.target = "y"}, NULL, &trial->schema,
                   &trial->dataset, NULL));
    assert_int_equal(trial->schema.input_count, ANSWER);
    assert_int_equal(trial->schema.inputs[NOTE].kind, INPUT_TEXT);
    assert_int_equal(trial->schema.inputs[BAG].kind, INPUT_SPARSE);
    OK(rows_all(ROWS, &trial->rows, NULL));
    OK(split_folds(&trial->dataset, trial->rows, FOLDS, 0, trial->splits, NULL));
    count(trial, 1, trial->parts);
}

static void free_parts(struct statistics *parts) {
    for (int i = 0; i <= FOLDS; i++)
        statistics_free(&parts[i]);
}

static void end(struct trial *trial) {
    free_parts(trial->parts);
    for (int i = 0; i < FOLDS; i++)
        split_free(&trial->splits[i]);
    rows_free(&trial->rows);
    dataset_free(&trial->dataset);
    schema_free(&trial->schema);
    table_free(&trial->table);
}

/* By comparing every yes with every no. */
static double plain_auc(const struct statistics *part, int column, struct rows rows) {
    const int32_t *labels = part->dataset.targets.labels;
    const float *values = part->dataset.statistics[column];
    double wins = 0, pairs = 0;
    for (const uint32_t *yes = rows.items; yes < rows.items + rows.count; yes++)
        for (const uint32_t *no = rows.items; labels[*yes] && no < rows.items + rows.count; no++) {
            pairs += !labels[*no];
            wins += !labels[*no] * ((values[*yes] > values[*no]) + (values[*yes] >= values[*no]));
        }
    return wins / pairs / 2;
}

/* The first such feature, which of a category's is its mean; or -1. */
static int find(const struct trial *trial, enum feature_part part, int input) {
    const struct features *features = &trial->parts->features;
    for (int i = 0; i < features->count; i++)
        if (features->items[i].part == part &&
            (features->items[i].input == input || feature_partner(&features->items[i]) == input))
            return i;
    return -1;
}

static void noise_tells_nothing_of_held_or_of_training_rows(void **state) {
    (void)state;
    struct trial trial;
    start(&trial, NOTHING);
    assert_true(find(&trial, PART_CELL, CITY) >= 0 && find(&trial, PART_GRAMS, NOTE) >= 0 &&
                find(&trial, PART_ENTRIES, BAG) >= 0);
    assert_true(find(&trial, PART_PAIR, SHOP) < 0 && find(&trial, PART_PAIR, CITY) < 0);
    for (int column = 0; column < trial.parts->features.count; column++) {
        double held = 0, training = 0;
        for (int i = 0; i < FOLDS; i++) {
            held += plain_auc(&trial.parts[i + 1], column, trial.splits[i].held) / FOLDS;
            training += plain_auc(&trial.parts[i + 1], column, trial.splits[i].train) / FOLDS;
        }
        assert_float_equal(held, 0.5, 0.07);
        assert_float_equal(training, 0.5, 0.07);
    }
    end(&trial);
}

static const struct {
    enum cause cause;
    enum feature_part part;
    int input;
} PLANTED[] = {{THE_PAIR, PART_PAIR, SHOP},
               {THE_CITY, PART_CELL, CITY},
               {THE_NOTE, PART_GRAMS, NOTE},
               {THE_BAG, PART_ENTRIES, BAG}};

/* A held row has the value that a model with the split's tables would give it. */
static void assert_tables_give_the_values(const struct statistics *part, struct rows held) {
    for (int column = 0; column < part->features.count; column++) {
        const struct feature *feature = &part->features.items[column];
        for (const uint32_t *row = held.items; row < held.items + held.count; row++) {
            const float value =
                statistic_value(feature, &part->features.alphabet,
                                dataset_text(&part->dataset, feature->input, *row),
                                dataset_text(&part->dataset, feature_partner(feature), *row));
            assert_float_equal(part->dataset.statistics[column][*row], value, 1e-3);
        }
    }
}

static void what_is_planted_is_found(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(PLANTED); i++) {
        struct trial trial;
        start(&trial, PLANTED[i].cause);
        const int column = find(&trial, PLANTED[i].part, PLANTED[i].input);
        assert_true(column >= 0);
        assert_true(plain_auc(&trial.parts[1], column, trial.splits->held) > 0.85);
        assert_true(plain_auc(&trial.parts[1], column, trial.splits->train) > 0.85);
        assert_tables_give_the_values(&trial.parts[1], trial.splits->held);
        const struct feature *features = trial.parts->features.items;
        if (PLANTED[i].cause == THE_PAIR)
            assert_true(find(&trial, PART_PAIR, ITEM) == column &&
                        find(&trial, PART_PAIR, CITY) < 0);
        if (PLANTED[i].cause == THE_BAG) {
            const int entry = find(&trial, PART_ENTRY, BAG);
            assert_true(entry >= 0 && features[entry].statistic.other == TELLING_INDEX);
        }
        end(&trial);
    }
}

/* In a feature's table, or in its value at any row. */
static bool differ(const struct statistics *a, int in_a, const struct statistics *b, int in_b) {
    const struct statistic *one = &a->features.items[in_a].statistic,
                           *other = &b->features.items[in_b].statistic;
    bool found = one->buckets != other->buckets ||
                 (one->table && memcmp(one->table, other->table, (size_t)one->buckets) != 0);
    for (size_t row = 0; row < ROWS; row++)
        found |= a->dataset.statistics[in_a][row] != b->dataset.statistics[in_b][row];
    return found;
}

/* All parts' linear scores have one scale, which the largest weight of any of them sets. */
static void assert_same_but_for_scale(const struct statistics *a, int in_a,
                                      const struct statistics *b, int in_b, struct rows train) {
    const float *one = a->dataset.statistics[in_a], *other = b->dataset.statistics[in_b];
    double products = 0, squares = 0;
    for (const uint32_t *row = train.items; row < train.items + train.count; row++) {
        products += (double)one[*row] * other[*row];
        squares += (double)one[*row] * one[*row];
    }
    const double scale = products / squares;
    for (const uint32_t *row = train.items; row < train.items + train.count; row++)
        assert_true(fabs(scale * one[*row] - other[*row]) <= 1e-5 * fabsf(other[*row]));
    const struct statistic *first = &a->features.items[in_a].statistic,
                           *second = &b->features.items[in_b].statistic;
    for (int i = 0; i < first->buckets; i++)
        assert_true(abs(first->table[i]) == INT8_MAX || abs(second->table[i]) == INT8_MAX ||
                    fabs(scale * first->table[i] - second->table[i]) <= (1.001 + scale) / 2);
}

static bool alike(const struct feature *a, const struct feature *b) {
    return a->part == b->part && a->input == b->input && a->statistic.other == b->statistic.other;
}

/* The place among `features` of one of `others`; or -1. A category's count follows its mean. */
static int find_like(const struct features *features, const struct features *others, int index) {
    int earlier = 0;
    for (int i = 0; i < index; i++)
        earlier += alike(&others->items[i], &others->items[index]);
    for (int i = 0; i < features->count; i++)
        if (alike(&features->items[i], &others->items[index]) && earlier-- == 0)
            return i;
    return -1;
}

/* Forty held rows trade labels. That keeps the classes' shares, which all parts have in common. */
static void a_split_never_sees_its_held_labels(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(PLANTED); i += 2) {
        struct trial trial;
        struct statistics changed[1 + FOLDS] = {0};
        start(&trial, PLANTED[i].cause);
        int32_t *labels = (int32_t *)trial.dataset.targets.labels;
        int left[2] = {20, 20};
        for (const uint32_t *row = trial.splits->held.items; left[0] + left[1]; row++)
            if (left[labels[*row]]) {
                left[labels[*row]]--;
                labels[*row] ^= 1;
            }
        count(&trial, 1, changed);
        for (int column = 0; column < changed->features.count; column++) {
            const enum feature_part part = changed->features.items[column].part;
            const int before = find_like(&trial.parts->features, &changed->features, column);
            if (before < 0) /* all splits together choose among these */
                assert_true(part == PART_PAIR || part == PART_ENTRY);
            else if (part == PART_GRAMS || part == PART_ENTRIES)
                assert_same_but_for_scale(&trial.parts[1], before, &changed[1], column,
                                          trial.splits->train);
            else
                assert_false(differ(&trial.parts[1], before, &changed[1], column));
            if (part == PART_GRAMS)
                assert_true(differ(&trial.parts[2], before, &changed[2], column));
        }
        free_parts(changed);
        end(&trial);
    }
}

static void threads_change_no_byte(void **state) {
    (void)state;
    struct trial trial;
    struct statistics shared[1 + FOLDS] = {0};
    start(&trial, THE_PAIR);
    count(&trial, 3, shared);
    assert_int_equal(shared->features.count, trial.parts->features.count);
    for (int i = 0; i <= FOLDS; i++)
        for (int column = 0; column < shared->features.count; column++)
            assert_false(differ(&trial.parts[i], column, &shared[i], column));
    free_parts(shared);
    end(&trial);
}

/* Sixty rows, whose cells are the two texts around one of `different` syllables. */
static const struct account *account_of_column(const char *name, const char *before,
                                               const char *after, int different,
                                               const struct read_settings *settings) {
    SCOPED(buffer_free) struct buffer text = {0};
    buffer_print(&text, "%s,x,y\n", name);
    for (int row = 0; row < 60; row++)
        buffer_print(&text, "%s%c%c%s,%d.5,%c\n", before, 'a' + row % different / 26,
                     'a' + row % different % 26, after, row % 7, 'p' + row % 2);
    return account_of_text(text.bytes, settings);
}

static void sentences_are_text_and_names_and_identifiers_are_not(void **state) {
    (void)state;
    static const struct {
        const char *name, *before, *after;
        int different;
        const char *verdict;
    } CASES[] = {{"review", "it was ", " and good", 60, "texts (1): review"},
                 {"review", "это было ", " очень хорошо", 60, "texts (1): review"},
                 {"review", "这个包裹", "来得非常快", 60, "texts (1): review"},
                 {"title", "senior ", "", 60, "texts (1): title"},
                 {"product_name", "Blue ", "", 60, "texts (1): product_name"},
                 {"review", "it was ", " and good", 6, "categories (1): review"},
                 {"Name", "Mrs Ann ", " Smith", 60, "different in every row (1): Name"},
                 {"customer_name", "Ann ", "son", 60, "different in every row (1): customer_name"},
                 {"ticket", "AB-12-", "-CD", 60, "different in every row (1): ticket"},
                 {"order_id", "north shop ", "", 60, "different in every row (1): order_id"},
                 {"contact", "write to ", "@example.org now", 60, "personal data"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const struct account *account = account_of_column(CASES[i].name, CASES[i].before,
                                                          CASES[i].after, CASES[i].different, NULL);
        if (!strstr(account->said, CASES[i].verdict))
            fail_msg("wanted '%s' in\n%s", CASES[i].verdict, account->said);
    }
}

static void the_option_makes_any_column_text(void **state) {
    (void)state;
    EXPECT(account_of_column("Name", "Ann ", "", 60, WITH(.roles.text = "Name")),
           "Name: text [Ann aa] [Ann ab]", NULL);
    EXPECT(account_of_text("c,y\n17.0,a\nNA,b\n2024-01-31,a\ncafe\xcc\x81,b\n",
                           WITH(.roles.text = "c")),
           "c: text [17] [] [2024-01-31] [caf\xc3\xa9]", NULL);
    EXPECT(account_of_column("c", "a ", "", 60, WITH(.roles.text = "y")), "", "is the target");
    EXPECT(account_of_column("c", "a ", "", 60, WITH(.roles.text = "nothing")), "", "--text");
    EXPECT(account_of_column("c", "a ", "", 60, WITH(.roles.text = "c", .roles.categorical = "c")),
           "", "both --categorical and --text");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_tells_nothing_of_held_or_of_training_rows),
        cmocka_unit_test(what_is_planted_is_found),
        cmocka_unit_test(a_split_never_sees_its_held_labels),
        cmocka_unit_test(threads_change_no_byte),
        cmocka_unit_test(sentences_are_text_and_names_and_identifiers_are_not),
        cmocka_unit_test(the_option_makes_any_column_text)};
    return cmocka_run_group_tests(tests, NULL, scratch_remove);
}
