/* A study's tables and charts. Each fills a zeroed sheet or chart. */
#ifndef SAEP_REPORT_STUDY_FIGURES_H
#define SAEP_REPORT_STUDY_FIGURES_H

#include "report/chart.h"
#include "report/sheet.h"
#include "study/ranking.h"

/* In tables.c. */
void overview_table(const struct results *results, struct sheet *sheet);
void quantity_table(const struct results *results, const struct ranking *ranking,
                    struct sheet *sheet);                                       /* II and III */
void alpha_table(const struct results *results, int data, struct sheet *sheet); /* IV */
void kept_table(const struct results *results, int data, struct sheet *sheet);  /* V */

/* The quantity's title, for one data set or (-1) for all. */
const char *quantity_title(const struct results *results, int data, enum quantity quantity);

/* In rank_charts.c: Fig. 2 and 3. */
void rank_chart(const struct results *results, const struct ranking *ranking, struct chart *chart);

/* In series_charts.c. */
void data_set_chart(const struct results *results, struct chart *chart); /* Fig. 4 and 5 */
void gain_chart(const struct results *results, struct chart *chart);
void alpha_chart(const struct results *results, int data, struct chart *chart); /* Fig. 6 */
void bytes_chart(const struct results *results, struct chart *chart);

static inline struct mark method_mark(const struct method *method) {
    return (struct mark){method->family, method->learned_weights};
}

#endif
