#pragma once

/* A month, a day or a weekday. Proleptic Gregorian, in years that begin in March. */
static int32_t date_part(int32_t days, unsigned part) {
    if (part == TAKE_WEEKDAY)
        return (days % 7 + 10) % 7;
    const int32_t of_era = ((days + 719468) % 146097 + 146097) % 146097;
    const int32_t year = (of_era - of_era / 1460 + of_era / 36524 - of_era / 146096) / 365;
    const int32_t of_year = of_era - (365 * year + year / 4 - year / 100);
    const int32_t month = (5 * of_year + 2) / 153;
    return part == TAKE_DAY ? of_year - (153 * month + 2) / 5 + 1 : (month + 2) % 12 + 1;
}
