/* The charts of a model's page. Each fills a zeroed chart. */
#ifndef SAEP_REPORT_MODEL_FIGURES_H
#define SAEP_REPORT_MODEL_FIGURES_H

#include "model/history.h"
#include "model/model.h"
#include "report/chart.h"
#include "run/findings.h"

/* In ensemble_drawing.c: the paper's Fig. 1. */
void ensemble_drawing(const struct model *model, struct chart *chart);

/* In model_charts.c. */
void rounds_chart(const struct history *history, struct chart *chart);
void frontier_chart(const struct history *history, size_t bytes, struct chart *chart);
void residuals_chart(const struct metrics *metrics, bool scores, struct chart *chart);

/* In signal_charts.c. */
void examples_chart(const struct schema *schema, const struct findings *findings,
                    struct chart *chart);

/* In findings_charts.c. `positive` is NULL beyond two classes. */
void importance_chart(const struct schema *schema, const struct input_share *ranked,
                      struct chart *chart);
void effects_chart(const struct schema *schema, int target, const struct target_findings *own,
                   struct chart *chart);
void calibration_chart(const struct score_curve *curve, const char *positive, struct chart *chart);
void answers_panel(const struct target_findings *own, struct chart *chart);

/* In threshold_chart.c and findings_page.c; these write HTML. `leading` has the residuals. */
void write_threshold_chart(const struct score_curve *curve, const char *name, double threshold,
                           struct buffer *out);
void write_findings(const struct model *model, const struct findings *findings,
                    const struct metrics *leading, struct buffer *out);

/* In heat_maps_page.c, for a detector of pictures. */
void write_heat_maps(const struct schema *schema, const struct findings *findings,
                     struct buffer *out);

/* Grey is left out. */
static inline int round_style(size_t round) {
    return 1 + (int)(round % (PALETTE_SIZE - 1));
}

/* The candidate that a round added, or NULL. */
static inline const struct round_candidate *round_added(const struct round *round) {
    return round->added >= 0 ? &round->candidates[round->added] : NULL;
}

#endif
