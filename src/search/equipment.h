/* What a model gets for its use, beside its networks: a rule, ranges and a summary of its inputs.
 */
#ifndef SAEP_SEARCH_EQUIPMENT_H
#define SAEP_SEARCH_EQUIPMENT_H

#include "search/state.h"

struct equipment {
    const struct search *search;
    const struct encoded *encoded; /* the model's */
    const float *predictions;      /* as search_held_out gives them */
    struct model *model;
};

/* For classes: the rule, and the history's curve and advice. */
saep_status equip_decision(const struct equipment *equipment, saep_error *error);

/* The reach of each layer, on training rows. */
saep_status equip_reaches(const struct equipment *equipment, saep_error *error);

/* The ranges and the summary, in as much detail as a budget leaves room for. */
saep_status equip_within_budget(const struct equipment *equipment, saep_error *error);

#endif
