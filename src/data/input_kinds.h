/* What a model can read. A kind is a row here and, if a column can hold it, a file in kinds/ that
 * defines its ID_READER: how such a column is recognised, and how a cell becomes a value. */
#ifndef SAEP_DATA_INPUT_KINDS_H
#define SAEP_DATA_INPUT_KINDS_H

/* How a caller passes it to a model or an export. */
enum passing { PASSED_AS_NUMBER, PASSED_AS_TEXT, PASSED_AS_PIXELS, PASSED_AS_SAMPLES };

/* What an embedding looks up: see features/features.h. */
enum feature_set {
    FEATURES_KNOTS,
    FEATURES_LEVELS,
    FEATURES_CALENDAR,
    FEATURES_GRAMS,
    FEATURES_ENTRIES,
    FEATURES_NONE
};

/* A column takes the last kind that recognises it. */
#define INPUT_KINDS(ROW)                                                                           \
    ROW(NUMBER, "number", "numbers", 'n', PASSED_AS_NUMBER, FEATURES_KNOTS)                        \
    ROW(CATEGORY, "category", "categories", 'c', PASSED_AS_TEXT, FEATURES_LEVELS)                  \
    ROW(TEXT, "text", "texts", 't', PASSED_AS_TEXT, FEATURES_GRAMS)                                \
    ROW(DATE, "date", "dates", 'd', PASSED_AS_NUMBER, FEATURES_CALENDAR)                           \
    ROW(SPARSE, "sparse", "sparse rows", 's', PASSED_AS_TEXT, FEATURES_ENTRIES)                    \
    ROW(IMAGE, "image", "images", 'i', PASSED_AS_PIXELS, FEATURES_NONE)                            \
    ROW(SIGNAL, "signal", "channels", 'w', PASSED_AS_SAMPLES, FEATURES_NONE)

#define KIND_ENUMERATOR(id, ...) INPUT_##id,
enum input_kind { INPUT_KINDS(KIND_ENUMERATOR) INPUT_KIND_COUNT };

struct kind_traits {
    const char *name, *plural;
    char letter; /* in a model file */
    enum passing passing;
    enum feature_set features;
};

static inline const struct kind_traits *kind_traits(enum input_kind kind) {
#define KIND_TRAITS(id, ...) {__VA_ARGS__},
    static const struct kind_traits TRAITS[] = {INPUT_KINDS(KIND_TRAITS)};
    return &TRAITS[kind];
}

#endif
