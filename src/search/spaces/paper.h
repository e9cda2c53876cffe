/* What the paper's spaces share: candidates as deep as the ensemble, and one layer deeper. */
#ifndef SAEP_SEARCH_SPACES_PAPER_H
#define SAEP_SEARCH_SPACES_PAPER_H

#include "search/spaces/builder.h"

enum { PAPER_EMBEDDING = 4 };

struct paper_space {
    const char *name;
    int width, depths; /* how many depths a round tries */
    enum optimizer optimizer;
    enum start start;
    int shards, slice;
};

int paper_propose(const struct paper_space *space, const struct context *context,
                  struct design *designs, int room);
bool paper_settle(const struct context *context, struct design *design,
                  const struct network *network);

#endif
