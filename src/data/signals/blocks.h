/* Which windows stay in one fold. */
#ifndef SAEP_DATA_SIGNALS_BLOCKS_H
#define SAEP_DATA_SIGNALS_BLOCKS_H

#include "data/signals/signals.h"

/* Fills groups[signals]. A recording is one group, unless holding it out would leave no windows, or
 * none of some class. It is then cut into blocks, and windows that overlap the block before theirs
 * get NO_WORD. `labels` is NULL where the answers are no classes. */
saep_status signals_group(const struct signals *signals, const struct column *labels,
                          struct run *run, uint32_t *groups, saep_error *error);

#endif
