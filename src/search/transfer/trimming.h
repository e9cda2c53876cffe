/* Bringing a backbone within the budgets: by fewer pixels, fewer blocks and fewer channels. */
#ifndef SAEP_SEARCH_TRANSFER_TRIMMING_H
#define SAEP_SEARCH_TRANSFER_TRIMMING_H

#include "search/budget.h"
#include "train/slimming/slimming.h"

struct trimming {
    struct run *run;
    struct problem *problem;
    const struct search_settings *settings;
    struct budget budget;
    bool detects;
    double effort;
};

/* The backbone up to layer `last`, for pictures of this shape. Grey ones stand for all colours. */
saep_status backbone_reshape(const struct network *backbone, struct shape shape, int last,
                             bool weighted, struct network *network, saep_error *error);

/* At most this share of the pictures' area. */
saep_status trimming_shape(const struct trimming *trimming, double share, struct shape *shape,
                           saep_error *error);

/* The deepest cut that is at most so many times as large as the budgets. */
saep_status trimming_depth(const struct trimming *trimming, struct shape shape, double most,
                           int *last, saep_error *error);

/* Until the budgets are met; and for a compact model, for as long as next to nothing is lost. */
saep_status trimming_slim(const struct trimming *trimming, const struct slimming *slimming,
                          double *lost, saep_error *error);

#endif
