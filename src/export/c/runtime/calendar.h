#pragma once

#define READS_DATES

/* Proleptic Gregorian, in years that begin in March. */
static float calendar(float days, word part) {
    days = days < -1e7f ? -1e7f : days > 1e7f ? 1e7f : days;
    const int32_t whole = (int32_t)days - ((float)(int32_t)days > days);
    if (part == TAKE_HOUR)
        return 24.0f * (days - (float)whole);
    if (part == TAKE_WEEKDAY)
        return (float)((whole % 7 + 10) % 7);
    const int32_t of_era = ((whole + 719468) % 146097 + 146097) % 146097;
    const int32_t year = (of_era - of_era / 1460 + of_era / 36524 - of_era / 146096) / 365;
    const int32_t of_year = of_era - (365 * year + year / 4 - year / 100);
    const int32_t month = (5 * of_year + 2) / 153;
    return (float)(part == TAKE_DAY ? of_year - (153 * month + 2) / 5 + 1 : (month + 2) % 12 + 1);
}
