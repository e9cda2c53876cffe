#include "model/history.h"

#include "base/memory.h"

struct round *history_add_round(struct history *history, int candidates, int scores) {
    if (!memory_reserve(&history->rounds, &history->round_capacity, history->round_count + 1,
                        sizeof *history->rounds))
        return NULL;
    struct round *round = &history->rounds[history->round_count++];
    *round = (struct round){.candidates = NEW(struct round_candidate, (size_t)candidates),
                            .scores = NEW(double, (size_t)scores),
                            .score_count = scores};
    round->candidate_count = round->candidates ? candidates : 0;
    return round->candidates && round->scores ? round : NULL;
}

static void drop_reasons(struct history *history) {
    for (size_t i = 0; i < history->round_count; i++) {
        free(history->rounds[i].reason);
        history->rounds[i].reason = NULL;
    }
}

void history_drop_rounds(struct history *history) {
    drop_reasons(history);
    for (; history->round_count > 0; history->round_count--) {
        struct round *round = &history->rounds[history->round_count - 1];
        for (int i = 0; i < round->candidate_count; i++)
            free(round->candidates[i].architecture);
        free(round->candidates);
        free(round->scores);
    }
}

void history_drop_frontier(struct history *history) {
    free(history->frontier);
    history->frontier = NULL;
    history->frontier_count = 0;
}

static void drop_pairs(struct history *history) {
    free(history->pairs);
    history->pairs = NULL;
    history->pair_size = 0;
}

/* The confusion matrix or the residuals. */
static void drop_details(struct metrics *metrics) {
    for (int i = 0; i < metrics->part_count; i++)
        drop_details(&metrics->parts[i]);
    free(metrics->confusion);
    metrics->confusion = NULL;
    metrics->classes = 0;
    metrics->has_residuals = false;
}

bool history_shorten(struct history *history, size_t step) {
    enum part { DETAILS, METRICS, REASONS, ROUNDS, PAIRS, FRONTIER, OPTIONS };
    static const struct {
        enum part part;
        enum quality quality;
    } STEPS[] = {{DETAILS, QUALITY_BASELINE},
                 {DETAILS, QUALITY_LATER},
                 {DETAILS, QUALITY_TRAINING},
                 {.part = REASONS},
                 {.part = PAIRS},
                 {DETAILS, QUALITY_HELD_OUT},
                 {.part = ROUNDS},
                 {.part = FRONTIER},
                 {.part = OPTIONS},
                 {METRICS, QUALITY_BASELINE},
                 {METRICS, QUALITY_TRAINING},
                 {METRICS, QUALITY_LATER},
                 {METRICS, QUALITY_HELD_OUT}};
    if (step >= COUNT_OF(STEPS))
        return false;
    const enum part part = STEPS[step].part;
    if (part == DETAILS || part == METRICS)
        (part == DETAILS ? drop_details : metrics_free)(&history->quality[STEPS[step].quality]);
    else if (part == REASONS)
        drop_reasons(history);
    else if (part == ROUNDS)
        history_drop_rounds(history);
    else if (part == FRONTIER)
        history_drop_frontier(history);
    else if (part == PAIRS)
        drop_pairs(history);
    else
        option_list_free(&history->options);
    return true;
}

void history_free(struct history *history) {
    if (!history)
        return;
    for (size_t step = 0; history_shorten(history, step);)
        step++;
    free(history->rounds);
    free(history);
}
