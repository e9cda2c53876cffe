#include "model/packed_json.h"

#include "base/memory.h"
#include "data/cells/spans.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A value begins with a count, whose low bits are one of these. */
enum tag { TAG_SIMPLE, TAG_INTEGER, TAG_TEXT, TAG_ARRAY, TAG_OBJECT, TAG_BITS = 3 };
enum simple { SIMPLE_NULL, SIMPLE_FALSE, SIMPLE_TRUE, SIMPLE_SHORT, SIMPLE_REAL, SIMPLE_INTEGER };

enum {
    MOST_DEPTH = 32,
    LONGEST_WORD = 48, /* that may be repeated, which bounds what a small file can grow to */
    EXPONENT_BITS = 11,
    EXPONENT_BIAS = 1 << 10,
    DIGITS_BIAS = 1 << 20
};

struct packer {
    struct buffer *out;
    json_t *words; /* word -> its number */
    bool length_only;
};

static void pack_count(struct packer *packer, uint64_t count) {
    unsigned char bytes[10];
    size_t length = 0;
    for (; count >= 0x80; count >>= 7)
        bytes[length++] = (unsigned char)(count | 0x80);
    bytes[length++] = (unsigned char)count;
    buffer_add(packer->out, bytes, length);
}

static void pack_tag(struct packer *packer, enum tag tag, uint64_t count) {
    pack_count(packer, count << TAG_BITS | tag);
}

static void pack_word(struct packer *packer, const char *word, size_t length) {
    const json_t *known = json_object_getn(packer->words, word, length);
    if (known) {
        pack_count(packer, (uint64_t)json_integer_value(known) << 1);
        return;
    }
    pack_count(packer, (uint64_t)length << 1 | 1);
    buffer_add(packer->out, word, length);
    const json_int_t number = (json_int_t)json_object_size(packer->words);
    if (length <= LONGEST_WORD &&
        json_object_setn_new_nocheck(packer->words, word, length, json_integer(number)) != 0)
        packer->out->failed = true;
}

static void pack_text(struct packer *packer, const char *text) {
    size_t words = 1;
    for (const char *at = text; *at; at++)
        words += *at == ' ';
    pack_tag(packer, TAG_TEXT, words);
    for (; words > 0; words--) {
        const size_t length = strcspn(text, " ");
        pack_word(packer, text, length);
        text += length + 1;
    }
}

/* Six decimal digits and a power of ten. Only digits are read, whatever the locale's point. */
static uint32_t shorten(double value) {
    char text[40];
    snprintf(text, sizeof text, "%.5e", CLAMP(value, -1e308, 1e308));
    long digits = 0;
    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at >= '0' && *at <= '9')
            digits = digits * 10 + (*at - '0');
    const long exponent = strtol(at + 1, NULL, 10) - 5;
    return (uint32_t)((value < 0 ? -digits : digits) + DIGITS_BIAS) << EXPONENT_BITS |
           (uint32_t)(exponent + EXPONENT_BIAS);
}

static double lengthen(uint32_t bits) {
    char text[40];
    snprintf(text, sizeof text, "%de%d", (int)(bits >> EXPONENT_BITS) - DIGITS_BIAS,
             (int)(bits & ((1U << EXPONENT_BITS) - 1)) - EXPONENT_BIAS);
    return strtod(text, NULL);
}

static void pack_value(struct packer *packer, json_t *value) {
    const char *key;
    json_t *item;
    if (json_is_object(value)) {
        pack_tag(packer, TAG_OBJECT, json_object_size(value));
        json_object_foreach(value, key, item) {
            pack_word(packer, key, strlen(key));
            pack_value(packer, item);
        }
    } else if (json_is_array(value)) {
        pack_tag(packer, TAG_ARRAY, json_array_size(value));
        for (size_t i = 0; i < json_array_size(value); i++)
            pack_value(packer, json_array_get(value, i));
    } else if (json_is_string(value)) {
        pack_text(packer, json_string_value(value));
    } else if (json_is_real(value)) {
        const uint32_t bits = packer->length_only ? 0 : shorten(json_real_value(value));
        pack_tag(packer, TAG_SIMPLE, SIMPLE_SHORT);
        buffer_add(packer->out, &bits, sizeof bits);
    } else if (json_is_integer(value)) {
        pack_tag(packer, TAG_INTEGER, (uint64_t)json_integer_value(value));
    } else {
        pack_tag(packer, TAG_SIMPLE, SIMPLE_NULL);
    }
}

saep_status packed_json_write(json_t *object, bool length_only, struct buffer *packed,
                              saep_error *error) {
    json_auto_t *words = json_object();
    if (!words)
        return FAIL_MEMORY(error);
    if (json_object_size(object))
        pack_value(&(struct packer){packed, words, length_only}, object);
    return buffer_status(packed, error);
}

/* A function that gives NULL without setting `broken` ran out of memory. */
struct unpacker {
    const char *at, *end;
    struct span *words;
    size_t word_count, word_capacity;
    bool broken;
};

static void unpack_bytes(struct unpacker *unpacker, void *to, size_t length) {
    unpacker->broken |= (size_t)(unpacker->end - unpacker->at) < length;
    if (unpacker->broken)
        return;
    memcpy(to, unpacker->at, length);
    unpacker->at += length;
}

static uint64_t unpack_count(struct unpacker *unpacker) {
    uint64_t count = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        unsigned char byte = 0;
        unpack_bytes(unpacker, &byte, 1);
        count |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return count;
    }
    unpacker->broken = true;
    return 0;
}

static bool unpack_word(struct unpacker *unpacker, struct span *word) {
    const uint64_t count = unpack_count(unpacker), number = count >> 1;
    const bool known = !(count & 1);
    unpacker->broken |=
        known ? number >= unpacker->word_count : number > (size_t)(unpacker->end - unpacker->at);
    if (unpacker->broken)
        return false;
    *word = known ? unpacker->words[number] : (struct span){unpacker->at, (size_t)number};
    if (known)
        return true;
    unpacker->at += number;
    unpacker->broken = utf8_valid_length(*word) < number || memchr(word->text, 0, word->length);
    if (unpacker->broken || number > LONGEST_WORD)
        return !unpacker->broken;
    if (!memory_reserve(&unpacker->words, &unpacker->word_capacity, unpacker->word_count + 1,
                        sizeof *word))
        return false;
    unpacker->words[unpacker->word_count++] = *word;
    return true;
}

static json_t *unpack_text(struct unpacker *unpacker, uint64_t words) {
    SCOPED(buffer_free) struct buffer text = {0};
    buffer_text(&text, "");
    uint64_t done = 0;
    for (struct span word; done < words && unpack_word(unpacker, &word); done++) {
        buffer_text(&text, done ? " " : "");
        buffer_add(&text, word.text, word.length);
    }
    return done == words && !text.failed ? json_string_nocheck(text.bytes) : NULL;
}

static json_t *unpack_simple(struct unpacker *unpacker, uint64_t simple) {
    uint32_t bits = 0;
    int64_t integer = 0;
    double real = NAN;
    if (simple <= SIMPLE_TRUE)
        return simple == SIMPLE_NULL ? json_null() : json_boolean(simple == SIMPLE_TRUE);
    if (simple == SIMPLE_INTEGER) {
        unpack_bytes(unpacker, &integer, sizeof integer);
        return json_integer(integer);
    }
    if (simple == SIMPLE_REAL)
        unpack_bytes(unpacker, &real, sizeof real);
    if (simple == SIMPLE_SHORT) {
        unpack_bytes(unpacker, &bits, sizeof bits);
        real = lengthen(bits);
    }
    unpacker->broken |= !isfinite(real);
    return json_real(real);
}

static json_t *unpack_value(struct unpacker *unpacker, int depth) {
    const uint64_t first = unpack_count(unpacker), count = first >> TAG_BITS;
    const uint64_t tag = first & ((1U << TAG_BITS) - 1);
    unpacker->broken |= tag > TAG_OBJECT || (tag >= TAG_ARRAY && depth >= MOST_DEPTH);
    if (unpacker->broken)
        return NULL;
    if (tag == TAG_SIMPLE)
        return unpack_simple(unpacker, count);
    if (tag == TAG_INTEGER)
        return json_integer((json_int_t)count);
    if (tag == TAG_TEXT)
        return unpack_text(unpacker, count);
    json_t *items = tag == TAG_ARRAY ? json_array() : json_object();
    for (uint64_t i = 0; items && i < count; i++) {
        struct span key = {"", 0};
        const bool named = tag == TAG_ARRAY || unpack_word(unpacker, &key);
        json_t *item = named ? unpack_value(unpacker, depth + 1) : NULL;
        if (tag == TAG_ARRAY ? json_array_append_new(items, item)
                             : json_object_setn_new_nocheck(items, key.text, key.length, item)) {
            json_decref(items);
            return NULL;
        }
    }
    return items;
}

saep_status packed_json_read(const void *packed, size_t length, json_t **object,
                             saep_error *error) {
    struct unpacker unpacker = {.at = packed,
                                .end = length ? (const char *)packed + length : packed};
    json_t *value = length ? unpack_value(&unpacker, 0) : json_object();
    free(unpacker.words);
    *object = NULL;
    if (unpacker.broken || (value && (!json_is_object(value) || unpacker.at != unpacker.end))) {
        json_decref(value);
        return FAIL(error, SAEP_BAD_MODEL, "its history cannot be read");
    }
    *object = value;
    return value ? SAEP_OK : FAIL_MEMORY(error);
}
