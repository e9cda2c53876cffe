#pragma once
#include "fixed.h"

static const int16_t *source_at(const struct tape *at, int32_t place) {
    return place >= 0           ? at->arena + place
           : place == AT_INPUT  ? at->in
           : place == AT_OUTPUT ? at->out
                                : NULL;
}
