/* A backbone as one view has it: cut, slimmed to the budgets, and run once on the pictures. Heads
 * learn from those cached features, and are grafted on the trunk when they become members. */
#ifndef SAEP_SEARCH_TRANSFER_TRUNK_H
#define SAEP_SEARCH_TRANSFER_TRUNK_H

#include "search/size.h"

enum { MOST_TAPS = 8, MOST_READINGS = 5 };

/* Where features leave the trunk: a map's mean, standardised for a head and as a direction for a
 * detector; or its smoothed patches. */
struct tap {
    int map, layer; /* in the trunk's network: what it reads, and its last layer */
    int block;      /* that gives the map; 0 is the stem */
    bool patches;
};

/* Some taps side by side, as a head reads them. */
struct reading {
    const struct trunk *trunk;
    int first, end;
    struct examples examples;
};

struct trunk {
    struct network network; /* each tap comes straight after its map */
    struct tap taps[MOST_TAPS];
    int tap_count;
    struct reading readings[MOST_READINGS]; /* the deepest first */
    int reading_count;

    /* The backbone down to the same depth, and the trunk's layer that estimates its last map. */
    struct network teacher;
    int estimate;
    double teacher_variance, loss; /* the second: the share of what it says that slimming lost */

    /* Where the pictures are too many to cache: a sample of the only split, in the cache's terms.
     */
    struct split sample;
    struct dataset storage;
    double seconds_per_cost; /* of caching, by which a time limit is planned */
};

/* ---- views.c ---- */

/* The problem's views of `settings->backbone`. */
saep_status trunk_views_create(struct run *run, struct problem *problem,
                               const struct search_settings *settings, saep_error *error);
void trunk_free(struct trunk *trunk); /* NULL is fine */

/* ---- taps.c ---- */

/* Fills in the network, the taps and the readings, from layers up to `last` that may lack weights.
 */
saep_status trunk_outline(const struct network *body, int last, bool detects, struct trunk *trunk,
                          saep_error *error);

/* Appends what the taps of a reading need. sources[MOST_TAPS] gets where they then are. */
saep_status reading_merge(const struct reading *reading, struct network *into, int *sources,
                          saep_error *error);

/* The same, and then the layers of a head that was trained on the reading. */
saep_status reading_graft(const struct reading *reading, const struct network *head,
                          struct network *into, saep_error *error);

/* Raises `size` to that of such a head. */
saep_status reading_size(const struct sizing *sizing, const struct reading *reading,
                         const struct network *head, const struct design *design,
                         struct spending *size, saep_error *error);

/* ---- cache.c ---- */

/* Gives the taps their weights, rounds all, and caches the features of the view's pictures. */
saep_status trunk_cache(struct run *run, const struct problem *problem,
                        const struct examples *pictures, size_t most_rows, enum precision precision,
                        struct trunk *trunk, saep_error *error);

#endif
