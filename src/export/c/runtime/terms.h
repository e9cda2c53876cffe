#pragma once
#include "cursor.h"
#include "to_bits.h"

/* Inputs that are not 0, each with its weights for all units. They wait until there are enough to
 * be worth keeping a few units' sums in registers. */
enum { MOST_TERMS = 32 };
struct term {
    union {
        float real;
        int32_t fixed;
    } value;
    const weight_type *weights;
};
struct terms {
    struct term items[MOST_TERMS], *end;
    size_t units;
    float *sums;
};

#if defined WHOLE_WEIGHTS &&                                                                       \
    (defined __SOFTFP__ || defined __AVR__ || (defined __riscv && !defined __riscv_flen))
/* Without a floating-point unit, a product and a sum would be hundreds of instructions. So the
 * inputs become 24-bit integers, in units of the largest one's last place. */
static void add_terms(struct terms *terms) {
    struct term *const end = terms->end, *term;
    uint32_t most = 19; /* for the scale's own exponent to be above 0 */
    for (term = terms->items; term != end; term++) {
        const uint32_t exponent = to_bits(term->value.real) >> 23 & 255u;
        most = exponent > most ? exponent : most;
    }
    for (term = terms->items; term != end; term++) {
        const uint32_t bits = to_bits(term->value.real), shift = most - (bits >> 23 & 255u);
        const uint32_t twice = shift > 24 ? 0 : ((bits & 0x7fffffu) | 0x800000u) << 1 >> shift;
        const int32_t size = (int32_t)((twice + 1) >> 1);
        term->value.fixed = bits >> 31 ? -size : size;
    }
    /* A product takes 32 bits, so 5 go to make room for the sum: half a unit is lost each time. */
    const float scale = from_bits((most - 18) << 23);
    for (size_t unit = 0; unit < terms->units; unit++) {
        int32_t sum = (int32_t)(end - terms->items) / 2;
        term = terms->items;
        do
            sum += term->value.fixed * term->weights[unit] >> 5;
        while (++term != end);
        terms->sums[unit] += (float)sum * scale;
    }
}
#else
static void add_terms(struct terms *terms) {
    const struct term *const end = terms->end, *term;
    float *sums = terms->sums;
    size_t unit = 0;
    for (; unit + 4 <= terms->units; unit += 4, sums += 4) {
        float first = sums[0], second = sums[1], third = sums[2], fourth = sums[3];
        term = terms->items;
        do {
            const weight_type *weights = term->weights + unit;
            const float value = term->value.real;
            first += value * WEIGHT(weights[0]);
            second += value * WEIGHT(weights[1]);
            third += value * WEIGHT(weights[2]);
            fourth += value * WEIGHT(weights[3]);
        } while (++term != end);
        sums[0] = first;
        sums[1] = second;
        sums[2] = third;
        sums[3] = fourth;
    }
    for (; unit < terms->units; unit++, sums++) {
        float sum = *sums;
        term = terms->items;
        do
            sum += term->value.real * WEIGHT(term->weights[unit]);
        while (++term != end);
        *sums = sum;
    }
}
#endif

static void start_sums(struct terms *terms, size_t units, float *sums) {
    terms->end = terms->items;
    terms->units = units;
    terms->sums = sums;
    for (size_t unit = 0; unit < units; unit++)
        sums[unit] = 0.0f;
}

/* sums[units] += in[inputs] * weights[inputs][units], by the time of finish_sums. */
static void accumulate(struct terms *terms, const float *in, size_t inputs,
                       const weight_type *weights) {
    const size_t units = terms->units;
    struct term *next = terms->end;
    for (const float *const end = in + inputs; in != end; in++, weights += units) {
        if (!(to_bits(*in) << 1))
            continue;
        next->value.real = *in;
        next->weights = weights;
        if (++next == terms->items + MOST_TERMS) {
            terms->end = next;
            add_terms(terms);
            next = terms->items;
        }
    }
    terms->end = next;
}

static void finish_sums(struct terms *terms) {
    if (terms->end != terms->items)
        add_terms(terms);
}
