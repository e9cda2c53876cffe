/* Messages between processes: a kind, the versions, words and arrays, and a checksum. Numbers are
 * in the writer's byte order; a machine with the other order sees a foreign version. */
#ifndef SAEP_TRAIN_WIRE_H
#define SAEP_TRAIN_WIRE_H

#include "base/buffer.h"

enum wire_kind { WIRE_EXAMPLES, WIRE_JOB, WIRE_RESULT };

/* It writes to `out`, or without one reads. A reader's fault sticks and later reads give 0 or NULL,
 * so it checks only before it uses a value. */
struct wire {
    enum wire_kind kind;
    struct buffer *out;
    const char *next, *end;
    bool failed;
};

/* Writing. `message` starts empty, and on failure wire_end releases it. */
struct wire wire_begin(struct buffer *message, enum wire_kind kind);
saep_status wire_end(struct wire *wire, saep_error *error);

/* Reading. Checks the kind, the versions and the checksum. */
saep_status wire_open(const void *bytes, size_t length, enum wire_kind kind, struct wire *wire,
                      saep_error *error);

/* These write the value and return it, or return what they read, so that one function describes a
 * message for both directions. */
uint64_t wire_word(struct wire *wire, uint64_t value, uint64_t most);
double wire_real(struct wire *wire, double value);

/* What is read points into the message, a multiple of 8 bytes from its start. It is NULL if the
 * writer's array was NULL, which is a fault for a `required` one that has items. */
void *wire_array(struct wire *wire, const void *items, size_t count, size_t size, bool required);

#define WIRE_WORD(wire, field, most) ((field) = wire_word(wire, (uint64_t)(field), most))
#define WIRE_ARRAY(wire, field, count, required)                                                   \
    ((field) = wire_array(wire, field, count, sizeof *(field), required))

/* SAEP_BAD_DATA, naming `what`, if a read failed or `holds` is false. */
saep_status wire_check(const struct wire *wire, bool holds, const char *what, saep_error *error);

#endif
