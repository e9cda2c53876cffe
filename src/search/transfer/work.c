#include "search/transfer/work.h"

#include "base/machine.h"
#include "base/maths.h"

#include <math.h>

static const double USUAL_WORK = 1e13, USUAL_ROWS = 1000, SLIM_WORK = 3;
static const double USUAL_CORE_SECONDS = 60; /* before the first job, cautiously */
static const double USUAL_PIXELS = 2e8;      /* of all pictures, so that tuning gets its epochs */
static const double PIXELS_PER_SECOND = 5e5; /* a fifth of what one core takes through ResNet-18 */

static double core_seconds(const struct search_settings *settings) {
    return settings->deadline
               ? MAX(1e-3, settings->deadline - machine_seconds()) * MIN(machine_cores(), 2)
               : INFINITY;
}

double transfer_effort(const struct search_settings *settings) {
    return MIN(core_seconds(settings) / USUAL_CORE_SECONDS, settings->effort);
}

double transfer_work(size_t rows, bool slim) {
    return USUAL_WORK * MAX(slim ? SLIM_WORK : 1, maths_pow((double)rows / USUAL_ROWS, 0.4));
}

struct backbone_sizing transfer_sizing(const struct search_settings *settings) {
    if (!settings->backbone)
        return (struct backbone_sizing){0};
    const struct shape trained = settings->backbone->network.input;
    const double effort = transfer_effort(settings);
    return (struct backbone_sizing){
        (double)trained.height * trained.width * MIN(1, sqrt(effort)),
        MIN(USUAL_PIXELS * sqrt(effort), PIXELS_PER_SECOND * core_seconds(settings))};
}
