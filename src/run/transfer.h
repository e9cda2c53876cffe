/* What a fit does about --backbone. */
#ifndef SAEP_RUN_TRANSFER_H
#define SAEP_RUN_TRANSFER_H

#include "run/commands.h"

/* Reads the backbone, if there is one, and gives it to the search's settings. */
saep_status transfer_read(saep_search *search, saep_error *error);

/* Once the data is read: whether it needs or suits a backbone, and what one would give. */
saep_status transfer_check(const saep_search *search, struct run *run, saep_error *error);

#endif
