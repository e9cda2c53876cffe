/* How a feature's positions were spread in training, in ten bytes. It holds no row and no text. */
#ifndef SAEP_MODEL_SUMMARY_H
#define SAEP_MODEL_SUMMARY_H

#include "data/features/features.h"
#include "data/splits.h"

/* The bins of the cuts, then all the rest, then what is missing. */
enum { SUMMARY_CUTS = 3, BIN_REST = SUMMARY_CUTS, BIN_MISSING, SUMMARY_BINS };

/* A category's cuts are its commonest levels, each a bin. Any other's are near a sixth, a half and
 * five sixths of its rows, in 65,534ths of its positions, and each ends a bin. */
struct feature_summary {
    uint16_t cuts[SUMMARY_CUTS];
    uint8_t shares[SUMMARY_CUTS], missing; /* of all rows, in 255ths */
};

/* From the data set's positions[rows][features], as training saw them. NULL if memory runs out. */
struct feature_summary *summary_create(const struct features *features,
                                       const struct dataset *dataset, const float *positions,
                                       struct rows rows);

int summary_bin(const struct feature_summary *summary, const struct feature *feature,
                float position);
void summary_shares(const struct feature_summary *summary, double shares[SUMMARY_BINS]);

/* The median, or the commonest level. */
float summary_typical(const struct feature_summary *summary, const struct feature *feature);

/* The position at `share` of the way through the rows. Without a summary, all are alike. */
float summary_position(const struct feature_summary *summary, const struct feature *feature,
                       double share);

/* The value that a feature with knots has at a position. */
double position_value(const struct feature *feature, float position);

#endif
