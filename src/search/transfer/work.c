#include "search/transfer/work.h"

#include "base/machine.h"
#include "base/maths.h"

#include <math.h>

static const double USUAL_WORK = 1e13, USUAL_ROWS = 1000, SLIM_WORK = 3;
static const double USUAL_CORE_SECONDS = 60; /* before the first job, cautiously */
static const double USUAL_PIXELS = 2e8;      /* of all pictures, so that tuning gets its epochs */

double transfer_effort(const struct search_settings *settings) {
    const double seconds = settings->deadline ? settings->deadline - machine_seconds() : INFINITY;
    return CLAMP(seconds * MIN(machine_cores(), 2) / USUAL_CORE_SECONDS, 1e-6, settings->effort);
}

double transfer_work(size_t rows, bool slim) {
    return USUAL_WORK * MAX(slim ? SLIM_WORK : 1, maths_pow((double)rows / USUAL_ROWS, 0.4));
}

struct backbone_sizing transfer_sizing(const struct search_settings *settings) {
    if (!settings->backbone)
        return (struct backbone_sizing){0};
    const struct shape trained = settings->backbone->network.input;
    const double effort = transfer_effort(settings);
    return (struct backbone_sizing){(double)trained.height * trained.width * MIN(1, sqrt(effort)),
                                    USUAL_PIXELS * sqrt(effort)};
}
