/* How much a search from a backbone may do. docs/reference/spaces.md gives the reasons. */
#ifndef SAEP_SEARCH_TRANSFER_WORK_H
#define SAEP_SEARCH_TRANSFER_WORK_H

#include "data/images/sizing.h"
#include "search/settings.h"

/* From this many pictures on, they teach more than the whole backbone could. */
enum { MANY_PICTURES = 5000 };

/* The effort, or as much of it as a time limit allows. What comes before the first job cannot be
 * hurried, so it is planned by this. */
double transfer_effort(const struct search_settings *settings);

/* At effort 1, in step_cost's units. */
double transfer_work(size_t rows, bool slim);

struct backbone_sizing transfer_sizing(const struct search_settings *settings);

#endif
