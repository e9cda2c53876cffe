#include "search/budget.h"

#include <limits.h>
#include <math.h>

enum { HISTORY_PART = 24, MOST_HISTORY = 8192 };

struct budget budget_start(const struct search_settings *settings, enum precision precision) {
    struct budget budget = {precision, settings->max_bytes,
                            .room = {INFINITY, INFINITY, INFINITY, INFINITY, INT_MAX}};
    if (settings->max_ram)
        budget.room.ram = (double)settings->max_ram;
    if (settings->max_operations)
        budget.room.operations = (double)settings->max_operations;
    if (settings->max_bytes)
        budget.room.bytes = (double)settings->max_bytes;
    if (settings->max_latency_us > 0) {
        budget.costs = settings->latency;
        budget.room.latency = settings->max_latency_us;
    }
    if (settings->max_members)
        budget.room.members = settings->max_members;
    /* A head that joins later would keep a trunk's map alive until then. */
    if (settings->backbone && settings->max_ram)
        budget.room.members = 1;
    return budget;
}

saep_status budget_admit(struct budget *budget, const struct search_settings *settings,
                         struct spending least, saep_error *error) {
    const double bytes = spending_bytes(least);
    if (settings->max_bytes && bytes > budget->room.bytes)
        return FAIL(error, SAEP_OVER_LIMIT,
                    "--max-bytes %zu cannot be met: the least for this data and space is %zu bytes",
                    settings->max_bytes, (size_t)bytes);
    const double latency = least.base_latency + latency_microseconds(&budget->costs, least.latency);
    if (latency > budget->room.latency) {
        const long tenths = (long)ceil(10 * latency);
        return FAIL(error, SAEP_OVER_LIMIT,
                    "--max-latency-us cannot be met: the least for this data and space is %ld.%ld "
                    "microseconds",
                    tenths / 10, tenths % 10);
    }
    if ((double)footprint_ram(least.footprint) > budget->room.ram)
        return FAIL(error, SAEP_OVER_LIMIT,
                    "--max-ram %zu cannot be met: the least for this data and space is %zu bytes",
                    settings->max_ram, footprint_ram(least.footprint));
    if (least.footprint.operations > budget->room.operations)
        return FAIL(error, SAEP_OVER_LIMIT,
                    "--max-operations %zu cannot be met: the least for this data and space is %.0f",
                    settings->max_operations, least.footprint.operations);
    const double history =
        MIN(budget->room.bytes / HISTORY_PART, MOST_HISTORY) -
        (settings->integer ? MIN(budget->room.bytes / HISTORY_PART,
                                 (double)footprint_most_code(least.footprint.codes) / 2)
                           : 0);
    budget->room.bytes = MAX(budget->room.bytes - history, bytes);
    return SAEP_OK;
}

bool budget_allows(const struct budget *budget, struct spending spending, double share) {
    return spending.bytes <= share * (budget->room.bytes - spending.base_bytes) &&
           spending.footprint.constants <=
               share * (budget->room.bytes - spending_base_flash(spending)) &&
           (double)footprint_ram(spending.footprint) <= budget->room.ram &&
           spending.footprint.operations - spending.footprint.shared_operations <=
               share * (budget->room.operations - spending.footprint.shared_operations) &&
           latency_microseconds(&budget->costs, spending.latency) <=
               share * (budget->room.latency - spending.base_latency) &&
           spending.members <= budget->room.members;
}
