/* Checks of a public function's arguments. Both return from it, and fill its `error`. */
#ifndef SAEP_API_CHECKS_H
#define SAEP_API_CHECKS_H

#include "base/status.h"

#define REQUIRE(given)                                                                             \
    TRY((given) ? SAEP_OK : FAIL(error, SAEP_BAD_USAGE, "%s was given NULL", __func__))

/* The place for a result, which is NULL unless the call succeeds. */
#define REQUIRE_PLACE(place)                                                                       \
    do {                                                                                           \
        REQUIRE(place);                                                                            \
        *(place) = NULL;                                                                           \
    } while (0)

#endif
