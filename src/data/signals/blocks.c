#include "data/signals/blocks.h"

#include "base/memory.h"
#include "data/table/names.h"

enum { BLOCKS_PER_CLASS = 10 };

struct tally {
    size_t windows;
    uint32_t recording; /* the first that has the class */
    bool in_several;
};

struct blocking {
    const struct signals *signals;
    const struct column *labels;
    struct tally *tallies; /* by class; the last is for windows that have none */
    bool *cut;             /* by recording */
};

static size_t class_of(const struct blocking *work, size_t window) {
    return work->labels ? MIN(column_word(work->labels, window), work->labels->words.count) : 0;
}

static size_t mark_lone_recordings(const struct blocking *work) {
    const struct signals *signals = work->signals;
    size_t count = 0;
    for (size_t i = 0; i < signals->count; i++) {
        struct tally *tally = &work->tallies[class_of(work, i)];
        tally->recording = tally->windows++ ? tally->recording : signals->items[i].recording;
        tally->in_several |= tally->recording != signals->items[i].recording;
    }
    for (size_t k = 0; k < (work->labels ? work->labels->words.count : 1); k++) {
        const struct tally *tally = &work->tallies[k];
        if (tally->windows > 1 && !tally->in_several && !work->cut[tally->recording]) {
            work->cut[tally->recording] = true;
            count++;
        }
    }
    return count;
}

/* A block ends with its class where it can, and is long enough that most windows stay. */
static size_t number_blocks(const struct blocking *work, uint32_t next, uint32_t *groups) {
    const struct signals *signals = work->signals;
    size_t size = 0, free_from = 0, end = 0, dropped = 0, class = 0;
    for (size_t i = 0; i < signals->count; i++) {
        const struct signal *window = &signals->items[i];
        groups[i] = window->recording;
        if (!work->cut[window->recording])
            continue;
        const size_t least = 2 * ((window->length - 1) / (size_t)MAX(1, signals->form.stride)) + 1;
        const bool apart = !i || window->source != window[-1].source;
        const bool full =
            size >= work->tallies[class].windows / BLOCKS_PER_CLASS || class != class_of(work, i);
        if (apart || (size >= least && full)) {
            free_from = apart ? 0 : end;
            size = 0;
            next++;
        }
        groups[i] = window->start < free_from ? NO_WORD : next;
        dropped += groups[i] == NO_WORD;
        class = size ? class : class_of(work, i);
        size += groups[i] != NO_WORD;
        end = groups[i] == NO_WORD ? end : window->start + window->length;
    }
    return dropped;
}

saep_status signals_group(const struct signals *signals, const struct column *labels,
                          struct run *run, uint32_t *groups, saep_error *error) {
    uint32_t recordings = 0;
    for (size_t i = 0; i < signals->count; i++)
        recordings = MAX(recordings, signals->items[i].recording + 1);
    SCOPED(column_free) struct column copy = {0};
    if (labels)
        TRY(column_as_words(&labels, &copy, error));
    OWNED struct tally *tallies = NEW(struct tally, labels ? labels->words.count + 1 : 1);
    OWNED bool *cut = NEW(bool, recordings);
    if (!tallies || !cut)
        return FAIL_MEMORY(error);
    const struct blocking work = {signals, labels, tallies, cut};
    const size_t lone = signals->form.stride ? mark_lone_recordings(&work) : 0;
    const size_t dropped = number_blocks(&work, recordings, groups);
    if (lone)
        run_say(run, SAEP_EVENT_WARNING,
                "%s, so stretches of %s are held out in turn; the held-out figures then speak of "
                "%s, and new recordings may do worse",
                recordings == 1 ? "there is only one recording"
                                : "some classes are in only one recording",
                lone == 1 ? "it" : "those", lone == 1 ? "that recording" : "those recordings");
    if (dropped)
        run_say(run, SAEP_EVENT_NOTE,
                "left out %zu window%s that would overlap two of those stretches", dropped,
                plural(dropped));
    return SAEP_OK;
}
