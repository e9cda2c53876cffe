/* A study's tables and charts. Each fills a zeroed grid or chart. */
#ifndef SAEP_REPORT_STUDY_FIGURES_H
#define SAEP_REPORT_STUDY_FIGURES_H

#include "report/chart.h"
#include "report/grid.h"
#include "study/ranking.h"

/* In study_tables.c; the numbers are the paper's. */
void overview_table(const struct results *results, struct grid *grid);
void quantity_table(const struct results *results, const struct ranking *ranking,
                    struct grid *grid);                                       /* II and III */
void alpha_table(const struct results *results, int data, struct grid *grid); /* IV */
void kept_table(const struct results *results, int data, struct grid *grid);  /* V */

/* The quantity's title, for one data set or (-1) for all. */
const char *quantity_title(const struct results *results, int data, enum quantity quantity);

/* In rank_charts.c: Fig. 2 and 3. */
void rank_chart(const struct results *results, const struct ranking *ranking, struct chart *chart);

/* In series_charts.c. */
void data_set_chart(const struct results *results, struct chart *chart); /* Fig. 4 and 5 */
void gain_chart(const struct results *results, struct chart *chart);
void alpha_chart(const struct results *results, int data, struct chart *chart); /* Fig. 6 */
void bytes_chart(const struct results *results, struct chart *chart);

/* In study_csv.c: a row per data set, method, alpha and fold; and the fold that tested each row. */
void results_csv(const struct results *results, bool keep_formulas, struct buffer *out);
void folds_csv(const struct results *results, bool keep_formulas, struct buffer *out);

static inline struct mark method_mark(const struct method *method) {
    return (struct mark){method->family, method->learned_weights};
}

#endif
