#pragma once
#include "date.h"

#define READS_DATES

static float calendar(float days, word part) {
    days = days < -1e7f ? -1e7f : days > 1e7f ? 1e7f : days;
    const int32_t whole = (int32_t)days - ((float)(int32_t)days > days);
    return part == TAKE_HOUR ? 24.0f * (days - (float)whole) : (float)date_part(whole, part);
}
