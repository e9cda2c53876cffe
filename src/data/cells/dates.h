/* Dates and times as people write them, as days since 1970 in the proleptic Gregorian calendar. */
#ifndef SAEP_DATA_CELLS_DATES_H
#define SAEP_DATA_CELLS_DATES_H

#include "data/cells/numbers.h"

/* 01/02/2024 has two readings; one that is no date is NaN. Times with a zone are moved to UTC. */
struct date_readings {
    double month_first, day_first;
};

/* Whether there is any reading. Both are set in any case. */
bool date_parse(struct span span, struct date_readings *readings);

/* By a pattern of Java's SimpleDateFormat, such as "HH:mm dd.MM.yyyy"; NaN if it does not fit. */
double date_parse_pattern(struct span span, const char *pattern);

/* A time of day or a duration: 13:05, 1:05 PM, 36:10:05.5 or 2 days 01:00:00. */
bool time_parse(struct span span, double *seconds);

/* The preferred reading or, failing that, the other. */
double date_choose(struct date_readings readings, bool day_first);

/* In ISO 8601, to the millisecond, with no time at midnight; "" outside the years 1 to 9999. */
const char *date_spell(double days, char text[SPELLING_SIZE]);

#endif
