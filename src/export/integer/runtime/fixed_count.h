#pragma once
#include "fixed_power.h"
#include "fixed_result.h"

#define GIVES_COUNTS

static void put_count(int32_t logarithm, float *out) {
    const int32_t below = BINARY(-logarithm);
    put_float((int32_t)falling((uint32_t)below), -15 - (below >> 12), out);
}
