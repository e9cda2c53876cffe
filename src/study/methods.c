#include "study/methods.h"

#include "base/memory.h"
#include "data/cells/numbers.h"
#include "data/table/names.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MOST_ALPHAS 201

struct alphas {
    double values[MOST_ALPHAS]; /* ascending */
    int count;
};

static bool read_fraction(const char **text, double *value) {
    const char *end = number_scan(*text, '.', value);
    *text = end ? end : *text;
    return end && *value >= 0 && *value <= 1;
}

static bool read_colon(const char **text) {
    return *(*text)++ == ':';
}

static bool add_alpha(struct alphas *alphas, double alpha) {
    alpha = nearbyint(alpha * 1e9) / 1e9;
    int place = 0;
    while (place < alphas->count && alphas->values[place] < alpha)
        place++;
    if (place < alphas->count && alphas->values[place] == alpha)
        return true;
    if (alphas->count == MOST_ALPHAS)
        return false;
    memmove(alphas->values + place + 1, alphas->values + place,
            (size_t)(alphas->count++ - place) * sizeof(double));
    alphas->values[place] = alpha;
    return true;
}

static saep_status add_alphas(struct alphas *alphas, const char *item, saep_error *error) {
    const char *text = item;
    double from = 0, step = 1;
    bool good = read_fraction(&text, &from);
    double to = from;
    if (good && *text)
        good = read_colon(&text) && read_fraction(&text, &to) && read_colon(&text) &&
               read_fraction(&text, &step) && !*text && step >= 1e-9 && from <= to;
    if (!good)
        return FAIL(error, SAEP_BAD_USAGE,
                    "--alphas: cannot read '%s'; give numbers from 0 to 1, as a list (0.2,0.8) or "
                    "as FROM:TO:STEP (0:1:0.05)",
                    item);
    for (int i = 0; from + i * step <= to + 1e-10; i++)
        if (!add_alpha(alphas, from + i * step))
            return FAIL(error, SAEP_BAD_USAGE, "--alphas: more than %d values; take a longer step",
                        MOST_ALPHAS);
    return SAEP_OK;
}

static saep_status check_pruner(const char *item, const char *pruner, saep_error *error) {
    char known[200] = "adanet";
    for (size_t i = 0; pruner_name(i); i++) {
        if (strcmp(pruner_name(i), pruner) == 0)
            return SAEP_OK;
        const size_t used = strlen(known);
        if (i > 0)
            (void)snprintf(known + used, sizeof known - used, ", %s", pruner_name(i));
    }
    return FAIL(error, SAEP_BAD_USAGE,
                "unknown method '%s'; give one of %s, and add .w for learned weights", item, known);
}

/* PRUNER[.w][.if-better] */
static saep_status read_method(const char *item, bool always_if_better, struct method *method,
                               saep_error *error) {
    char stem[28] = "";
    for (size_t i = 0; item[i] && i + 1 < sizeof stem; i++)
        stem[i] = lower_case(item[i]);
    struct span rest = span_of(stem);
    const bool if_better = span_take_end(&rest, ".if-better");
    *method = (struct method){.learned_weights = span_take_end(&rest, ".w"),
                              .grow_if_better = if_better || always_if_better,
                              .alpha = NAN};
    stem[rest.length] = '\0';
    const bool adanet = strcmp(stem, "adanet") == 0 || strcmp(stem, "none") == 0;
    (void)snprintf(method->pruner, sizeof method->pruner, "%s", adanet ? "none" : stem);
    TRY(check_pruner(item, method->pruner, error));

    (void)snprintf(method->name, sizeof method->name, "%s%s%s", adanet ? "adanet" : stem,
                   method->learned_weights ? ".w" : "", if_better ? ".if-better" : "");
    const bool initials = strlen(stem) == 3 && stem[0] == 'p'; /* PRS, PAP and PIE */
    for (size_t i = 0; i < (initials ? 3 : 1); i++)
        stem[i] = upper_case(stem[i]);
    (void)snprintf(method->label, sizeof method->label, "%s%s%s", adanet ? "AdaNet" : stem,
                   method->learned_weights ? ".W" : "", if_better ? " if-better" : "");
    return SAEP_OK;
}

static int family_of(const struct methods *methods, const struct method *method) {
    int next = 0;
    for (int i = 0; i < methods->count; i++) {
        const struct method *other = &methods->items[i];
        if (strcmp(other->pruner, method->pruner) == 0 &&
            other->grow_if_better == method->grow_if_better)
            return other->family;
        next = MAX(next, other->family + 1);
    }
    return next;
}

static int nearest_alpha(const struct alphas *alphas, double alpha) {
    int nearest = 0;
    for (int i = 1; i < alphas->count; i++)
        if (fabs(alphas->values[i] - alpha) < fabs(alphas->values[nearest] - alpha) - 1e-12)
            nearest = i;
    return nearest;
}

static saep_status add_method(struct methods *methods, const char *item, bool ranked,
                              const struct search_settings *search, const struct alphas *alphas,
                              saep_error *error) {
    struct method method;
    TRY(read_method(item, search->grow_if_better, &method, error));
    for (int i = 0; i < methods->count; i++)
        if (strcmp(methods->items[i].name, method.name) == 0)
            return FAIL(error, SAEP_BAD_USAGE, "the method '%s' is named twice", method.name);
    method.family = family_of(methods, &method);

    const bool has_alpha = strcmp(method.pruner, "pie") == 0;
    const int copies = has_alpha ? alphas->count : 1;
    if (!memory_reserve(&methods->items, &methods->capacity,
                        (size_t)methods->count + (size_t)copies, sizeof method))
        return FAIL_MEMORY(error);
    for (int i = 0; i < copies; i++) {
        method.alpha = has_alpha ? alphas->values[i] : NAN;
        method.principal = !has_alpha || i == nearest_alpha(alphas, search->selector.alpha);
        method.ranked = ranked && method.principal;
        if (method.ranked && (methods->baseline < 0 || strcmp(method.name, "adanet") == 0))
            methods->baseline = methods->count;
        methods->items[methods->count++] = method;
    }
    methods->alpha_count = has_alpha ? copies : methods->alpha_count;
    return SAEP_OK;
}

static saep_status add_methods(struct methods *methods, const char *list, bool ranked,
                               const struct search_settings *search, const struct alphas *alphas,
                               saep_error *error) {
    SCOPED(words_free) struct words items;
    TRY(list_parse(list, &items, error));
    for (size_t i = 0; i < items.count; i++)
        TRY(add_method(methods, words_text(&items, i), ranked, search, alphas, error));
    return SAEP_OK;
}

saep_status methods_parse(const struct study_settings *settings, struct methods *methods,
                          saep_error *error) {
    *methods = (struct methods){.baseline = -1};
    SCOPED(words_free) struct words items;
    TRY(list_parse(settings->alphas, &items, error));
    const bool given = items.count > 0;
    struct alphas alphas = {{settings->search.selector.alpha}, given ? 0 : 1};
    for (size_t i = 0; i < items.count; i++)
        TRY(add_alphas(&alphas, words_text(&items, i), error));
    TRY(add_methods(methods, settings->methods, true, &settings->search, &alphas, error));
    if (!methods->count)
        TRY(add_methods(methods, "adanet,prs,pap,pie,adanet.w,prs.w,pap.w,pie.w", true,
                        &settings->search, &alphas, error));
    TRY(add_methods(methods, settings->unranked, false, &settings->search, &alphas, error));
    if (given && !methods->alpha_count)
        return FAIL(error, SAEP_BAD_USAGE, "--alphas needs pie or pie.w among the methods");
    return SAEP_OK;
}
