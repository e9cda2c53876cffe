/* Threads that share nested loops. Use it through run.h. */
#ifndef SAEP_BASE_POOL_H
#define SAEP_BASE_POOL_H

#include "base/status.h"

struct pool;

/* `idle` is called often on the creating thread while that waits for the others. */
saep_status pool_create(int threads, void (*idle)(void *), void *context, struct pool **pool,
                        saep_error *error);
void pool_free(struct pool *pool);
int pool_threads(const struct pool *pool);
int pool_thread(const struct pool *pool);
void pool_each(struct pool *pool, size_t count, void (*task)(void *, size_t), void *context);
void pool_offer(struct pool *pool, bool (*take)(void *), void *context);
bool pool_turn(struct pool *pool, bool (*take)(void *), void *context);
void pool_wake(struct pool *pool);

#endif
