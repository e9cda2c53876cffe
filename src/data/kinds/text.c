/* Free text: cells of several words that seldom come again. Those that do are a category's, whose
 * n-grams are read too. */
#include "data/features/alphabet.h"
#include "data/table/kinds.h"
#include "data/table/names.h"

enum { LEAST_TEXTS = 5, SENTENCE_WORDS = 4, REPEATED_ROWS = 3, SAMPLED_TEXTS = 2000 };

static bool is_named_as_people(const char *name) {
    static const char *const NAMES[] = {"name",    "names",  "fullname", "username",
                                        "surname", "author", "owner",    NULL};
    static const char *const THINGS[] = {"product", "item",  "job",  "company", "business",
                                         "brand",   "model", "file", "app",     "game",
                                         "movie",   "song",  NULL};
    return name_ends_in(name, NAMES) && !name_has_word(name, THINGS);
}

static bool is_free_text(const struct levels *levels) {
    const struct words *words = &levels->column->words;
    size_t repeated = 0, sampled_texts = 0, phrases = 0, sentences = 0;
    for (size_t word = 0; word < words->count; word++) {
        repeated += levels->counts[word] >= REPEATED_ROWS ? levels->counts[word] : 0;
        if (!levels->counts[word] || word % (1 + words->count / SAMPLED_TEXTS))
            continue;
        const size_t count = text_word_count(words_text(words, word));
        sampled_texts++;
        phrases += count > 1;
        sentences += count >= SENTENCE_WORDS;
    }
    return 2 * repeated < levels->cells && levels->distinct >= LEAST_TEXTS &&
           2 * (levels->distinct > FEW_LEVELS ? phrases : sentences) > sampled_texts;
}

static saep_status recognise(const struct kind_source *source, struct inferred *inferred,
                             bool *found, saep_error *error) {
    const char *name = source->column->name;
    *found = inferred->text;
    if (*found || source->declared || source->numeric || inferred->ordered ||
        name_is_identifier(name) || is_named_as_people(name))
        return SAEP_OK;
    SCOPED(levels_free) struct levels levels;
    TRY(levels_count(source->column, source->rows, &levels, error));
    *found = is_free_text(&levels);
    return SAEP_OK;
}

const struct kind_reader TEXT_READER = {recognise, NULL, NULL};
