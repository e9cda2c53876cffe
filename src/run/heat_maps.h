/* Where in a picture a detector finds it strange. */
#ifndef SAEP_RUN_HEAT_MAPS_H
#define SAEP_RUN_HEAT_MAPS_H

#include "base/run.h"
#include "data/dataset.h"
#include "model/model.h"

enum { STRANGE_SHOWN = 8, HEAT_MAPS_SHOWN = STRANGE_SHOWN + 2 };

struct heat_maps {
    size_t count;                   /* 0 where no member reads patches */
    uint32_t rows[HEAT_MAPS_SHOWN]; /* the strangest first, and then the most normal */
    float scores[HEAT_MAPS_SHOWN];
    /* [count][height][width]: the score that those members would give, were this the worst place.
     */
    float *heat;
};

/* Free `heat` after a failure too. */
saep_status heat_maps_create(struct run *run, const struct model *model,
                             const struct dataset *dataset, const float *scores,
                             struct heat_maps *maps, saep_error *error);

#endif
