#pragma once
#include "date.h"
#include "fixed.h"

#define READS_DATES

/* Both have twelve fraction bits. */
static APART int32_t date_feature(int32_t days, unsigned part) {
    return part == TAKE_HOUR ? 24 * (days & 4095) : 4096 * date_part(days >> 12, part);
}
