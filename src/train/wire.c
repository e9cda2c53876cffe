#include "train/wire.h"

#include "base/random.h"
#include "train/job.h"

#include <string.h>

/* Raised when a message's layout changes. The recipe travels as it is, so its size counts too. */
#define LAYOUT_VERSION 2
#define VERSIONS                                                                                   \
    ((uint64_t)NUMERIC_VERSION << 32 | (uint64_t)sizeof(struct recipe) << 16 | LAYOUT_VERSION)
#define WORD sizeof(uint64_t)

static const struct {
    char magic[WORD + 1];
    const char *name;
} kinds[] = {
    [WIRE_EXAMPLES] = {"saep:dat", "a job's data"},
    [WIRE_JOB] = {"saep:job", "a job"},
    [WIRE_RESULT] = {"saep:res", "a job's result"},
};

/* Gives where the next `length` bytes were read from, or NULL. */
static const char *move(struct wire *wire, const void *bytes, size_t length) {
    if (wire->out) {
        buffer_add(wire->out, bytes, length);
        return bytes;
    }
    wire->failed = wire->failed || length > (size_t)(wire->end - wire->next);
    if (wire->failed)
        return NULL;
    wire->next += length;
    return wire->next - length;
}

uint64_t wire_word(struct wire *wire, uint64_t value, uint64_t most) {
    uint64_t word = 0;
    const char *bytes = move(wire, &value, WORD);
    if (bytes)
        memcpy(&word, bytes, WORD);
    wire->failed = wire->failed || (!wire->out && word > most);
    return wire->failed ? 0 : word;
}

double wire_real(struct wire *wire, double value) {
    union {
        double real;
        uint64_t word;
    } both = {value};
    WIRE_WORD(wire, both.word, UINT64_MAX);
    return both.real;
}

void *wire_array(struct wire *wire, const void *items, size_t count, size_t size, bool required) {
    static const char ZEROS[WORD];
    size_t expected;
    const bool overflows = __builtin_mul_overflow(count, size, &expected);
    const size_t length = wire_word(wire, items ? expected : 0, SIZE_MAX);
    wire->failed |= !wire->out && (length || required) && (overflows || length != expected);
    items = move(wire, items, length);
    return move(wire, ZEROS, (WORD - length % WORD) % WORD) && length ? (void *)items : NULL;
}

struct wire wire_begin(struct buffer *message, enum wire_kind kind) {
    struct wire wire = {kind, .out = message};
    move(&wire, kinds[kind].magic, WORD);
    wire_word(&wire, VERSIONS, UINT64_MAX);
    return wire;
}

saep_status wire_end(struct wire *wire, saep_error *error) {
    if (!wire->out->failed)
        wire_word(wire, hash_bytes(0, wire->out->bytes, wire->out->length), UINT64_MAX);
    const saep_status status = buffer_status(wire->out, error);
    if (status != SAEP_OK)
        buffer_free(wire->out);
    return status;
}

saep_status wire_open(const void *bytes, size_t length, enum wire_kind kind, struct wire *wire,
                      saep_error *error) {
    const char *start = bytes, *name = kinds[kind].name;
    if (!bytes || length < 3 * WORD || memcmp(start, kinds[kind].magic, WORD) != 0)
        return FAIL(error, SAEP_BAD_DATA, "these bytes are not %s", name);
    *wire = (struct wire){.kind = kind, .next = start + WORD, .end = start + length - WORD};
    if (wire_word(wire, 0, UINT64_MAX) != VERSIONS)
        return FAIL(error, SAEP_BAD_DATA,
                    "%s comes from another version of saep; install the same one on every machine",
                    name);
    uint64_t checksum;
    memcpy(&checksum, wire->end, WORD);
    return wire_check(wire, checksum == hash_bytes(0, start, length - WORD), "checksum", error);
}

saep_status wire_check(const struct wire *wire, bool holds, const char *what, saep_error *error) {
    if (wire->failed || !holds)
        return FAIL(error, SAEP_BAD_DATA, "%s is damaged (wrong %s)", kinds[wire->kind].name, what);
    return SAEP_OK;
}
