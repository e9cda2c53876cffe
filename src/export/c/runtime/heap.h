#pragma once

/* This model's arrays are too large for a thread's stack. Thread-local ones would not do, as glibc
 * takes those from every thread's stack too. A board may have no heap, and sizes its own stack. */
#if __STDC_HOSTED__ && (defined __unix__ || defined __APPLE__ || defined _WIN32 || defined __wasi__)
#include <stdlib.h>

/* The calls cannot report a failure, and any answer would be a wrong one. */
static void *allocate(size_t bytes) {
    void *room = malloc(bytes);
    if (!room)
        abort();
    return room;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type */
#define BORROW(type, name, count) type *name = (type *)allocate(sizeof(type) * (count))
#define GIVE_BACK(name) free(name)
#endif
