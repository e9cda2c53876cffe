#include "search/budget.h"

#include <limits.h>
#include <math.h>

/* The header's numbers grow by a digit here and there as members are added. */
enum { BASE_SLACK = 64, MEMBER_SLACK = 8 };
enum { STORY_PART = 14, LEAST_STORY = 1024, MOST_STORY = 16384 };

/* The model borrows everything. Without a candidate it has no member. */
static saep_status file_bytes(const struct budget *budget, const struct history *history,
                              const struct network *network, const struct candidate *candidate,
                              size_t *bytes, saep_error *error) {
    int head = network->layer_count - 1;
    struct member member = {history->settings->rounds, .weight = 1.0 / 3, .heads = &head,
                            .head_count = 1};
    if (candidate) {
        member.depth = candidate->design.depth;
        member.architecture = (char *)candidate->design.name;
    }
    const struct problem *problem = history->problem;
    const struct model model = {
        *problem->schema, problem->encoding.features, *network, &member, candidate != NULL,
        budget->sized_as, .rows = problem->rows};
    return model_file_bytes(&model, bytes, error);
}

saep_status budget_start(const struct history *history, const struct space *space,
                         enum precision precision, struct budget *budget, saep_error *error) {
    const struct search_settings *settings = history->settings;
    const struct examples *examples = &history->problem->examples;
    const struct network empty = {examples->shape, .slots = (int *)examples->slots};
    *budget = (struct budget){precision, settings->max_bytes,
                              .sized_as = settings->max_bytes ? precision : PRECISION_F32};
    TRY(file_bytes(budget, history, &empty, NULL, &budget->base_bytes, error));
    if (settings->max_latency_us > 0)
        budget->costs = settings->latency;
    budget->base_latency = latency_estimate(&budget->costs, &empty, precision);
    budget->room.bytes = budget->room.latency = INFINITY;
    const double base = (double)(budget->base_bytes + BASE_SLACK);
    if (settings->max_bytes)
        budget->room.bytes = (double)settings->max_bytes - base;
    else if (settings->compact && space->compact_bytes)
        budget->room.bytes =
            MAX((double)space->compact_bytes - base, (double)space->compact_bytes / 2);
    if (settings->max_latency_us > 0)
        budget->room.latency = settings->max_latency_us - budget->base_latency;
    budget->room.members = settings->max_members ? settings->max_members : INT_MAX;
    return SAEP_OK;
}

saep_status budget_measure(const struct budget *budget, const struct history *history,
                           const struct network *network, struct candidate *candidate,
                           saep_error *error) {
    struct network saved = {0};
    size_t bytes = 0;
    saep_status status = network_without_norms(network, &saved, NULL, error);
    if (status == SAEP_OK)
        status = file_bytes(budget, history, &saved, candidate, &bytes, error);
    if (status == SAEP_OK) {
        candidate->parameters = network_parameters(&saved);
        candidate->bytes = bytes - budget->base_bytes + MEMBER_SLACK * (size_t)saved.layer_count;
        candidate->latency = latency_of(&budget->costs, &saved, budget->precision);
        candidate->latency.microseconds -= budget->base_latency;
    }
    network_free(&saved);
    return status;
}

saep_status budget_admit(struct budget *budget, const struct history *history,
                         const struct candidate *smallest, saep_error *error) {
    const struct search_settings *settings = history->settings;
    const double bytes = (double)smallest->bytes;
    if (settings->max_bytes && bytes > budget->room.bytes)
        return FAIL(error, SAEP_OVER_LIMIT,
                    "--max-bytes %zu cannot be met: the least for this data and space is %zu bytes",
                    settings->max_bytes, budget->base_bytes + BASE_SLACK + smallest->bytes);
    const double latency = latency_microseconds(&budget->costs, smallest->latency);
    if (latency > budget->room.latency) {
        const long tenths = (long)ceil(10 * (budget->base_latency + latency));
        return FAIL(error, SAEP_OVER_LIMIT,
                    "--max-latency-us cannot be met: the least for this data and space is %ld.%ld "
                    "microseconds",
                    tenths / 10, tenths % 10);
    }
    const double story = CLAMP(budget->room.bytes / STORY_PART, LEAST_STORY, MOST_STORY);
    budget->room.bytes = MAX(budget->room.bytes - story, bytes);
    return SAEP_OK;
}

bool budget_allows(const struct budget *budget, struct spending spending, double share) {
    return spending.bytes <= share * budget->room.bytes &&
           latency_microseconds(&budget->costs, spending.latency) <= share * budget->room.latency &&
           spending.members <= budget->room.members;
}
