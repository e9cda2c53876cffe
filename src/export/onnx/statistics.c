/* A text is a row of its characters' codes, padded with blanks, so a loop over characters becomes
 * shifts and running sums. ONNX itself cannot split a string; onnxruntime's Tokenizer does. */
#include "export/onnx/statistics.h"

#include "base/memory.h"

#define WORD_RANGE ((int64_t)1 << 32)

enum { CHARACTER_BYTES = 5 };

/* Values, each 0 until it is wanted. */
struct onnx_text {
    int codes, cell, unmarked;
    int keys, amounts, factor; /* of n-grams; or a sparse row's indexes and values */
};

static void spell(uint32_t character, char *to) {
    const int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    to[0] = (char)((more ? 0xff80U >> more : 0) | character >> 6 * more);
    for (int i = 1; i <= more; i++)
        to[i] = (char)(0x80 | (character >> 6 * (more - i) & 0x3f));
}

saep_status onnx_texts_start(struct onnx_graph *graph, const struct model *model, int first_input,
                             struct onnx_texts *texts, saep_error *error) {
    const struct alphabet *alphabet = &model->features.alphabet;
    const uint32_t end = alphabet->count ? alphabet->runs[alphabet->count - 1].first : 0x80;
    *texts = (struct onnx_texts){
        graph, first_input, memory_zeroed(end, sizeof(char *) + CHARACTER_BYTES), NEW(int64_t, end),
        .inputs = NEW(struct onnx_text, model->schema.input_count)};
    if (!texts->characters || !texts->codes || !texts->inputs)
        return FAIL_MEMORY(error);
    for (uint32_t character = 0; character < end; character++) {
        if (!(texts->codes[texts->count] = alphabet_code(alphabet, character)))
            continue;
        texts->characters[texts->count] =
            (char *)(texts->characters + end) + texts->count * CHARACTER_BYTES;
        spell(character, texts->characters[texts->count++]);
    }
    return SAEP_OK;
}

void onnx_texts_free(struct onnx_texts *texts) {
    free(texts->characters);
    free(texts->codes);
    free(texts->inputs);
}

static int list_of(struct onnx_graph *graph, int64_t value) {
    return onnx_list(graph, &value, 1);
}

/* Every `step`-th column from `first` up to `end`. */
static int slice(struct onnx_graph *graph, int value, int64_t first, int64_t end, int64_t step) {
    const int bounds[] = {list_of(graph, first), list_of(graph, end), list_of(graph, 1)};
    return ONNX(graph, "Slice", value, bounds[0], bounds[1], bounds[2], list_of(graph, step));
}

static int pad(struct onnx_graph *graph, int value, int64_t before, int64_t after) {
    return ONNX(graph, "Pad", value, onnx_list(graph, (int64_t[]){0, before, 0, after}, 4));
}

/* Each place gets the value of the one before it. */
static int shifted(struct onnx_graph *graph, int value) {
    return slice(graph, pad(graph, value, 1, 0), 0, -1, 1);
}

static int running_sum(struct onnx_graph *graph, int value) {
    return onnx_by_integer(graph, "CumSum", value, 1);
}

static int row_sum(struct onnx_graph *graph, int value) {
    return ONNX(graph, "ReduceSum", value, list_of(graph, 1));
}

/* 1 where it holds, and else 0. */
static int flag(struct onnx_graph *graph, const char *comparison, int value, int64_t bound) {
    return onnx_cast(graph, onnx_by_integer(graph, comparison, value, bound), ONNX_INT64);
}

static int wrapped(struct onnx_graph *graph, int value) {
    return onnx_by_integer(graph, "Mod", value, WORD_RANGE);
}

static int multiply_add(struct onnx_graph *graph, int value, int64_t factor, int addend) {
    return wrapped(graph, ONNX(graph, "Add", onnx_by_integer(graph, "Mul", value, factor), addend));
}

static int chain(struct onnx_graph *graph, int first, int second) {
    return multiply_add(graph, first, CHAIN_FACTOR, second);
}

static int scramble(struct onnx_graph *graph, int key) {
    const int mixed =
        multiply_add(graph, key, SCRAMBLE_FACTOR, onnx_integer(graph, SCRAMBLE_OFFSET));
    const int high = onnx_by_integer(graph, "Div", mixed, 1 << 16);
    const int odd = onnx_by_integer(graph, "Add", ONNX(graph, "Add", high, high), 1);
    return wrapped(graph, ONNX(graph, "Add", ONNX(graph, "Mul", mixed, odd), high));
}

/* [N][tokens], padded to the longest row. */
static int tokens_of(const struct onnx_texts *texts, int input, char *const *separators,
                     size_t count, const char *padding) {
    struct onnx_graph *graph = texts->graph;
    const int cells = ONNX(graph, "Squeeze", texts->first_input + input, list_of(graph, 1));
    onnx_set_integer(graph, "mark", 0);
    onnx_set_integer(graph, "mincharnum", 1);
    onnx_set_text(graph, "pad_value", padding);
    onnx_set_texts(graph, "separators", separators, count);
    return ONNX(graph, "Tokenizer", cells);
}

/* It begins and ends with a blank. */
static int codes_of(const struct onnx_texts *texts, int input) {
    struct onnx_graph *graph = texts->graph;
    int *codes = &texts->inputs[input].codes;
    if (*codes)
        return *codes;
    const int characters = tokens_of(texts, input, (char *const[]){(char[]){0}}, 1, " ");
    onnx_set_texts(graph, "keys_strings", texts->characters, texts->count);
    onnx_set_integers(graph, "values_int64s", texts->codes, texts->count);
    onnx_set_integer(graph, "default_int64", 0);
    *codes = ONNX(graph, "LabelEncoder", characters);
    return *codes = pad(graph, slice(graph, *codes, 0, MOST_CHARACTERS_READ, 1), 1, 1);
}

static int letter_keys(struct onnx_graph *graph, int codes, int ranks, int wanted) {
    return ONNX(graph, "Mul", scramble(graph, multiply_add(graph, ranks, RANK_STEP, codes)),
                wanted);
}

/* Its key, and 0 in `unmarked` where it is a missing mark. */
static const struct onnx_text *cell_of(const struct onnx_texts *texts, int input) {
    struct onnx_graph *graph = texts->graph;
    struct onnx_text *text = &texts->inputs[input];
    if (text->cell)
        return text;
    const int codes = codes_of(texts, input), present = flag(graph, "Greater", codes, 0);
    const int keys = letter_keys(graph, codes, running_sum(graph, present), present);
    const int key = wrapped(graph, slice(graph, running_sum(graph, keys), -1, INT32_MAX, 1));
    int64_t marks[MISSING_MARK_COUNT];
    for (int i = 0; i < MISSING_MARK_COUNT; i++)
        marks[i] = spelling_key(&(struct alphabet){0}, MISSING_MARKS[i]);
    onnx_set_integers(graph, "keys_int64s", marks, MISSING_MARK_COUNT);
    onnx_set_integers(graph, "values_int64s", (int64_t[MISSING_MARK_COUNT]){0}, MISSING_MARK_COUNT);
    onnx_set_integer(graph, "default_int64", 1);
    text->unmarked = ONNX(graph, "LabelEncoder", key);
    text->cell = ONNX(graph, "Mul", key, text->unmarked);
    return text;
}

static int in_range(struct onnx_graph *graph, int codes, int64_t first, int64_t last) {
    const int above = flag(graph, "Greater", codes, first - 1);
    return ONNX(graph, "Sub", above, flag(graph, "Greater", codes, last));
}

/* Column w gets the value at the end of word w, which count from 1. All other places write 0 to
 * column 0. */
static int at_word_ends(struct onnx_graph *graph, int values, int ends, int numbers) {
    const int zeros = onnx_by_integer(graph, "Mul", ends, 0),
              places = ONNX(graph, "Mul", numbers, ends);
    const int updates = ONNX(graph, "Mul", values, ends);
    onnx_set_integer(graph, "axis", 1);
    return ONNX(graph, "ScatterElements", zeros, places, updates);
}

/* keys[2] and amounts: the words, and each with the one before. */
static int add_words(struct onnx_graph *graph, int codes, int *keys) {
    int letters = flag(graph, "Greater", codes, 0x7f);
    letters = ONNX(graph, "Add", letters, in_range(graph, codes, 'a', 'z'));
    letters = ONNX(graph, "Add", letters, in_range(graph, codes, '0', '9'));
    const int ends =
        flag(graph, "Greater", ONNX(graph, "Sub", shifted(graph, letters), letters), 0);
    const int ended = running_sum(graph, ends), counted = running_sum(graph, letters);
    const int counted_by_word = at_word_ends(graph, counted, ends, ended);
    onnx_set_integer(graph, "axis", 1);
    const int before = ONNX(graph, "GatherElements", counted_by_word, ended);
    const int ranks = ONNX(graph, "Sub", counted, before);
    const int sums = at_word_ends(
        graph, running_sum(graph, letter_keys(graph, codes, ranks, letters)), ends, ended);
    keys[0] = wrapped(graph, ONNX(graph, "Sub", sums, shifted(graph, sums)));
    keys[1] =
        wrapped(graph, onnx_by_integer(graph, "Add", chain(graph, shifted(graph, keys[0]), keys[0]),
                                       LONG_GRAM_OFFSET));
    return onnx_by_integer(graph, "Mul", flag(graph, "Greater", counted_by_word, 0), WORD_AMOUNT);
}

/* Likewise, the shorter and the longer n-gram that end at each place. */
static int add_grams(struct onnx_graph *graph, int codes, int *keys) {
    const int present = flag(graph, "Greater", codes, 0), first = shifted(graph, codes);
    const int second = shifted(graph, ONNX(graph, "Mul", first, present));
    const int third = shifted(graph, ONNX(graph, "Mul", second, present));
    const int wide = onnx_by_integer(graph, "Greater", codes, FIRST_WIDE - 1);
    const int shorter = chain(graph, second, first),
              longer = chain(graph, chain(graph, third, second), first);
    keys[0] = chain(graph, ONNX(graph, "Where", wide, onnx_integer(graph, 0), shorter), codes);
    keys[1] = wrapped(
        graph, onnx_by_integer(graph, "Add",
                               chain(graph, ONNX(graph, "Where", wide, first, longer), codes),
                               LONG_GRAM_OFFSET));
    return flag(graph, "Greater", ONNX(graph, "Add", codes, first), 0);
}

/* A key's bucket before it is reduced to a table's size. */
static int spread(struct onnx_graph *graph, int keys) {
    return onnx_by_integer(graph, "Div", scramble(graph, keys), 1 << 4);
}

static void find_grams(const struct onnx_texts *texts, int input) {
    struct onnx_graph *graph = texts->graph;
    struct onnx_text *text = &texts->inputs[input];
    const int codes = codes_of(texts, input);
    int keys[4];
    const int words = onnx_cast(graph, add_words(graph, codes, keys), ONNX_FLOAT);
    const int places = onnx_cast(graph, add_grams(graph, codes, keys + 2), ONNX_FLOAT);
    text->keys = spread(graph, onnx_concatenate(graph, keys, 4));
    text->amounts = onnx_concatenate(graph, (int[]){words, words, places, places}, 4);
    const int sixteen = onnx_float(graph, 16);
    const int square =
        ONNX(graph, "Add", ONNX(graph, "Mul", row_sum(graph, places), sixteen), sixteen);
    const int root = ONNX(graph, "Floor",
                          ONNX(graph, "Sqrt", ONNX(graph, "Add", square, onnx_float(graph, 0.5F))));
    const int unmarked = onnx_cast(graph, cell_of(texts, input)->unmarked, ONNX_FLOAT);
    text->factor = ONNX(graph, "Div", unmarked, root);
}

static void find_entries(const struct onnx_texts *texts, int input) {
    struct onnx_graph *graph = texts->graph;
    const int tokens =
        tokens_of(texts, input, (char *const[]){(char[]){" "}, (char[]){":"}}, 2, "0");
    const int numbers = pad(graph, onnx_cast(graph, tokens, ONNX_FLOAT), 0, 2);
    texts->inputs[input].keys =
        onnx_cast(graph, slice(graph, numbers, 0, INT32_MAX, 2), ONNX_INT64);
    texts->inputs[input].amounts = slice(graph, numbers, 1, INT32_MAX, 2);
}

static int look_up(struct onnx_graph *graph, const struct statistic *statistic, int keys) {
    const int buckets = onnx_by_integer(graph, "Mod", keys, statistic->buckets);
    return onnx_cast(
        graph,
        ONNX(graph, "Gather", onnx_bytes(graph, statistic->table, statistic->buckets), buckets),
        ONNX_FLOAT);
}

int onnx_statistic(const struct onnx_texts *texts, const struct feature *feature) {
    struct onnx_graph *graph = texts->graph;
    const struct statistic *statistic = &feature->statistic;
    const struct onnx_text *text = &texts->inputs[feature->input];
    if (feature->part == PART_CELL || feature->part == PART_PAIR) {
        int key = cell_of(texts, feature->input)->cell;
        if (feature->part == PART_PAIR)
            key = chain(graph, key, cell_of(texts, statistic->other)->cell);
        return look_up(graph, statistic, spread(graph, key));
    }
    if (!text->keys)
        (feature->part == PART_GRAMS ? find_grams : find_entries)(texts, feature->input);
    const int weights =
        feature->part == PART_ENTRY
            ? onnx_cast(graph, onnx_by_integer(graph, "Equal", text->keys, statistic->other),
                        ONNX_FLOAT)
            : look_up(graph, statistic, text->keys);
    const int sum = row_sum(graph, ONNX(graph, "Mul", weights, text->amounts));
    return text->factor ? ONNX(graph, "Mul", sum, text->factor) : sum;
}
