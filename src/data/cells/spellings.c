#include "data/cells/spellings.h"

#include "base/memory.h"
#include "data/cells/fold.h"
#include "data/cells/numbers.h"

#include <math.h>

enum { LONGEST_CODE = 2 }; /* in characters beside its digits */

static size_t count_characters(struct span text, bool with_digits) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += (text.text[i] & 0xc0) != 0x80 && (with_digits || !is_digit(text.text[i]));
    return count;
}

/* 1.0 is 1, but 1,000 is not. */
static struct span without_zero_fraction(struct span text) {
    const size_t sign = *text.text == '-', digits = strspn(text.text + sign, DIGITS);
    const char *mark = text.text + sign + digits;
    if (!digits || (*mark != '.' && *mark != ','))
        return text;
    const size_t zeros = strspn(mark + 1, "0");
    if (!mark[1 + zeros] && (zeros != 3 || *mark == '.'))
        text.length = sign + digits;
    return text;
}

static struct span find_key(const struct spellings *groups, const char *text, bool decimal_comma,
                            char key[FOLDED_SIZE]) {
    const bool by_value = groups->likeness == ALIKE_VALUES;
    const struct span whole = span_of(text);
    /* Only a caller's own classes have outer spaces, and those come back as they were given. */
    if (groups->likeness == ALIKE_FORMS && span_trim(whole).length < whole.length)
        return whole;
    struct span form = span_fold(whole, FOLD_FORM, key);
    const int truth = span_truth(form, by_value && groups->truths);
    double value;
    if (truth >= 0)
        return span_of(truth ? "1" : "0");
    if (by_value && number_parse(form, decimal_comma, &value) && value == floor(value) &&
        fabs(value) < LONGEST_INTEGER)
        return span_of(number_spell(value, false, key));
    if (groups->likeness >= ALIKE_CASES && (groups->truths || count_characters(form, true) > 1))
        form = span_fold(whole, FOLD_CASE, key);
    return without_zero_fraction(form);
}

static bool group_alike(const struct words *texts, const uint32_t *counts, enum likeness likeness,
                        struct spellings *groups) {
    *groups = (struct spellings){likeness, true, .group_of = NEW(uint32_t, texts->count),
                                 .firsts = NEW(uint32_t, texts->count)};
    if (!groups->group_of || !groups->firsts)
        return false;
    for (size_t i = 0; groups->truths && i < texts->count; i++)
        groups->truths =
            (counts && !counts[i]) || span_truth(span_of(words_text(texts, i)), true) >= 0;
    groups->truths &= likeness != ALIKE_VALUES || texts->count <= 2;
    for (size_t i = 0; i < texts->count; i++) {
        if (counts && !counts[i])
            continue;
        char folded[FOLDED_SIZE];
        const struct span key = find_key(groups, words_text(texts, i), false, folded);
        const size_t known = groups->keys.count;
        groups->group_of[i] = words_add(&groups->keys, key.text, key.length);
        if (groups->group_of[i] == NO_WORD)
            return false;
        if (groups->keys.count > known)
            groups->firsts[known] = (uint32_t)i;
    }
    return true;
}

/* A capital follows a small letter, as in AaBb. */
static bool has_mixed_case(const char *text) {
    for (; *text; text++)
        if (text[0] >= 'a' && text[0] <= 'z' && text[1] >= 'A' && text[1] <= 'Z')
            return true;
    return false;
}

/* Such as the genotypes AA, Aa and aa, or the units MB and Mb. */
static bool are_short_codes(const struct spellings *groups) {
    size_t codes = 0;
    for (size_t i = 0; i < groups->keys.count; i++)
        codes += count_characters(span_of(words_text(&groups->keys, i)), false) <= LONGEST_CODE;
    return codes * 2 > groups->keys.count && !groups->truths;
}

/* Sets `*found` if two spellings in a group are cased as no slip would case them. */
static bool find_mixed_twins(const struct words *texts, const uint32_t *counts,
                             const struct spellings *groups, bool *found) {
    OWNED const char **mixed = NEW(const char *, groups->keys.count);
    for (size_t i = 0; mixed && i < texts->count; i++) {
        char ours[FOLDED_SIZE], theirs[FOLDED_SIZE];
        const char *text = words_text(texts, i), **other = &mixed[groups->group_of[i]];
        if ((counts && !counts[i]) || !has_mixed_case(text))
            continue;
        *found |= *other && strcmp(span_fold(span_of(text), FOLD_FORM, ours).text,
                                   span_fold(span_of(*other), FOLD_FORM, theirs).text) != 0;
        *other = text;
    }
    return mixed != NULL;
}

bool spellings_group(const struct words *texts, const uint32_t *counts, bool exact_case,
                     struct spellings *groups) {
    if (!exact_case) {
        bool twins = false;
        if (!group_alike(texts, counts, ALIKE_CASES, groups) ||
            !find_mixed_twins(texts, counts, groups, &twins))
            return false;
        if (!twins && !are_short_codes(groups))
            return true;
        spellings_free(groups);
    }
    return group_alike(texts, counts, ALIKE_FORMS, groups);
}

void spellings_free(struct spellings *groups) {
    words_free(&groups->keys);
    free(groups->group_of);
    free(groups->firsts);
}

bool matcher_add_all(struct matcher *matcher, char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (words_add(&matcher->texts, texts[i], strlen(texts[i])) == NO_WORD)
            return false;
    return matcher_finish(matcher);
}

bool matcher_finish(struct matcher *matcher) {
    const struct words *texts = &matcher->texts;
    struct spellings *steps = matcher->steps;
    return group_alike(texts, NULL, ALIKE_FORMS, &steps[ALIKE_FORMS]) &&
           spellings_group(texts, NULL, matcher->exact_case, &steps[ALIKE_CASES]) &&
           (!matcher->by_value || group_alike(texts, NULL, ALIKE_VALUES, &steps[ALIKE_VALUES]));
}

uint32_t matcher_find(const struct matcher *matcher, const char *text) {
    uint32_t found = words_find(&matcher->texts, text, strlen(text));
    for (size_t i = 0; found == NO_WORD && i < COUNT_OF(matcher->steps); i++) {
        char folded[FOLDED_SIZE];
        const struct span key = find_key(&matcher->steps[i], text, matcher->decimal_comma, folded);
        const uint32_t group = words_find(&matcher->steps[i].keys, key.text, key.length);
        found = group == NO_WORD ? NO_WORD : matcher->steps[i].firsts[group];
    }
    return found;
}

void matcher_free(struct matcher *matcher) {
    words_free(&matcher->texts);
    for (size_t i = 0; i < COUNT_OF(matcher->steps); i++)
        spellings_free(&matcher->steps[i]);
    *matcher = (struct matcher){0};
}
