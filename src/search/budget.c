#include "search/budget.h"

#include <limits.h>
#include <math.h>

/* The header's numbers grow by a digit here and there as members are added. */
enum { BASE_SLACK = 64, MEMBER_SLACK = 8 };
enum { HISTORY_PART = 14, LEAST_HISTORY = 1024, MOST_HISTORY = 16384 };

/* The model borrows everything. Without a candidate it has no member. */
static saep_status file_bytes(const struct budget *budget, const struct context *context,
                              const struct features *features, const struct network *network,
                              const struct candidate *candidate, size_t *bytes, saep_error *error) {
    int head = network->layer_count - 1;
    struct member member = {context->settings->rounds, .weight = 1.0 / 3, .heads = &head,
                            .head_count = 1};
    if (candidate) {
        member.depth = candidate->design.depth;
        member.architecture = (char *)candidate->design.name;
    }
    const struct problem *problem = context->problem;
    const struct model model = {
        *problem->schema,     *features, *network, &member, candidate != NULL, budget->sized_as,
        .rows = problem->rows};
    return model_file_bytes(&model, bytes, error);
}

struct budget budget_start(const struct search_settings *settings, const struct space *space,
                           enum precision precision) {
    struct budget budget = {precision, settings->max_bytes,
                            .sized_as = settings->max_bytes ? precision : PRECISION_F32,
                            .room = {INFINITY, INFINITY, INT_MAX}};
    if (settings->max_bytes)
        budget.room.bytes = (double)settings->max_bytes;
    else if (settings->compact && space->compact_bytes)
        budget.room.bytes = (double)space->compact_bytes;
    if (settings->max_latency_us > 0) {
        budget.costs = settings->latency;
        budget.room.latency = settings->max_latency_us;
    }
    if (settings->max_members)
        budget.room.members = settings->max_members;
    return budget;
}

saep_status budget_measure(const struct budget *budget, const struct context *context,
                           const struct features *features, const struct network *network,
                           struct candidate *candidate, saep_error *error) {
    const struct network empty = {network->input, .slots = network->slots};
    struct network saved = {0};
    size_t base = 0, bytes = 0;
    saep_status status = network_without_norms(network, &saved, NULL, error);
    if (status == SAEP_OK)
        status = file_bytes(budget, context, features, &empty, NULL, &base, error);
    if (status == SAEP_OK)
        status = file_bytes(budget, context, features, &saved, candidate, &bytes, error);
    if (status == SAEP_OK) {
        struct spending *size = &candidate->size;
        const double base_latency = latency_estimate(&budget->costs, &empty, budget->precision);
        struct latency latency = latency_of(&budget->costs, &saved, budget->precision);
        latency.microseconds -= base_latency;
        candidate->parameters = network_parameters(&saved);
        size->bytes = MAX(size->bytes, (double)(bytes - base) + MEMBER_SLACK * saved.layer_count);
        size->base_bytes = MAX(size->base_bytes, (double)base + BASE_SLACK);
        size->latency =
            latency.microseconds >= size->latency.microseconds ? latency : size->latency;
        size->base_latency = MAX(size->base_latency, base_latency);
    }
    network_free(&saved);
    return status;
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
    if (!settings->max_bytes)
        budget->room.bytes = MAX(budget->room.bytes, least.base_bytes + budget->room.bytes / 2);
    const double history =
        CLAMP((budget->room.bytes - least.base_bytes) / HISTORY_PART, LEAST_HISTORY, MOST_HISTORY);
    budget->room.bytes = MAX(budget->room.bytes - history, bytes);
    return SAEP_OK;
}

bool budget_allows(const struct budget *budget, struct spending spending, double share) {
    return spending.bytes <= share * (budget->room.bytes - spending.base_bytes) &&
           latency_microseconds(&budget->costs, spending.latency) <=
               share * (budget->room.latency - spending.base_latency) &&
           spending.members <= budget->room.members;
}
