/* The charts of a model's page. Each fills a zeroed chart. `rounds` is the history's. */
#ifndef SAEP_REPORT_MODEL_FIGURES_H
#define SAEP_REPORT_MODEL_FIGURES_H

#include "model/model.h"
#include "report/chart.h"

/* In ensemble_drawing.c: the paper's Fig. 1. */
void ensemble_drawing(const struct model *model, const json_t *rounds, struct chart *chart);

/* In model_charts.c. */
void rounds_chart(const json_t *rounds, struct chart *chart);
void residuals_chart(const json_t *residuals, struct chart *chart);

/* Grey is left out. */
static inline int round_style(size_t round) {
    return 1 + (int)(round % (PALETTE_SIZE - 1));
}

static inline double number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static inline const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* The candidate that a round added, or NULL. */
static inline const json_t *round_added(const json_t *round) {
    const json_t *index = json_object_get(round, "added");
    return json_is_integer(index) ? json_array_get(json_object_get(round, "candidates"),
                                                   (size_t)json_integer_value(index))
                                  : NULL;
}

#endif
