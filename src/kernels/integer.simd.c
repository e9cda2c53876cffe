#include "kernels/integer.h"
#include "kernels/simd_integer.h"

enum { POINTS = 4, VECTORS = 2 }; /* of a tile */

/* The compiler makes a version for each. */
struct form {
    int points, vectors;
    bool depthwise, vnni;
};

struct operands {
    const int16_t *corners[POINTS], *added;
    int16_t *out;
    size_t outputs; /* points */
};

INLINE void sum_tile(const struct integer_layer *l, struct form form, const struct operands *o,
                     size_t unit, ivec sums[POINTS][VECTORS]) {
    const size_t stride = 2 * integer_padded(l->units);
    const int8_t *weight = l->weights + 2 * unit;
    for (size_t row = 0; row < l->rows.count; row++) {
        size_t at = row * l->rows.step + (form.depthwise ? unit : 0);
        for (size_t left = l->taps.count; left > 0; left--, at += l->taps.step, weight += stride) {
            ivec weights[VECTORS];
            UNROLL
            for (int v = 0; v < form.vectors; v++)
                weights[v] = pairs_from_bytes(weight + (size_t)v * 2 * LANES);
            UNROLL
            for (int i = 0; i < form.points * form.vectors; i++) {
                const int point = i / form.vectors, v = i % form.vectors;
                const int16_t *from = o->corners[point] + at;
                const ivec values = form.depthwise
                                        ? ivec_from_halves(from + (size_t)v * LANES, LANES)
                                        : pairs_all(from);
                sums[point][v] = pairs_dot(sums[point][v], values, weights[v], form.vnni);
            }
        }
    }
}

INLINE ivec within_bits(ivec value, int bits) {
    return ivec_min(ivec_all((1 << (bits - 1)) - 1), ivec_max(ivec_all(-(1 << (bits - 1))), value));
}

INLINE void put_sums(const struct integer_layer *l, const struct operands *o, size_t point,
                     size_t unit, ivec sums) {
    const size_t at = point * l->units + unit, left = l->units - unit;
    ivec value = within_bits(sums >> ivec_load(l->shifts + unit), 20);
    value = ((value * ivec_load(l->multipliers + unit) + 512) >> 10) + ivec_load(l->biases + unit);
    value = ivec_max(value, ivec_all(l->least));
    if (o->added)
        value += ivec_from_halves(o->added + at, left) * l->share >> 8;
    ivec_to_halves(o->out + at, within_bits(value, 16), left);
}

INLINE void weigh_tile(const struct integer_layer *l, struct form form, const struct operands *o,
                       size_t unit) {
    ivec sums[POINTS][VECTORS] = {0};
    sum_tile(l, form, o, unit, sums);
    UNROLL
    for (int v = 0; v < form.vectors; v++, unit += LANES) {
        if (l->pooled)
            sums[0][v] =
                ivec_max(ivec_max(sums[0][v], sums[1][v]), ivec_max(sums[2][v], sums[3][v]));
        UNROLL
        for (int point = 0; point < form.points; point++)
            if ((size_t)point < o->outputs)
                put_sums(l, o, (size_t)point, unit, sums[point][v]);
    }
}

INLINE void weigh_points(const struct integer_layer *given, struct form form, const int16_t *in,
                         struct operands o) {
    const struct integer_layer l = *given;
    size_t y = 0, x = 0;
    for (size_t left = l.down.count * l.across.count; left > 0; left -= o.outputs) {
        o.outputs = l.pooled ? 1 : MIN(left, POINTS);
        UNROLL
        for (size_t i = 0; i < (size_t)form.points; i++) {
            o.corners[i] = i < o.outputs ? in + ((y * l.down.step + x * l.across.step) << l.pooled)
                           : l.pooled ? o.corners[0] + i / 2 * l.down.step + i % 2 * l.across.step
                                      : in;
            if (i < o.outputs && ++x == l.across.count) {
                x = 0;
                y++;
            }
        }
        size_t unit = 0;
        for (form.vectors = VECTORS; unit + LANES < l.units; unit += (size_t)VECTORS * LANES)
            weigh_tile(&l, form, &o, unit);
        form.vectors = 1;
        if (unit < l.units)
            weigh_tile(&l, form, &o, unit);
        o.out += o.outputs * l.units;
        o.added = o.added ? o.added + o.outputs * l.units : NULL;
    }
}

INLINE void weigh_with(bool vnni, const struct integer_layer *l, const int16_t *in,
                       struct operands o) {
    if (l->depthwise)
        weigh_points(l, (struct form){POINTS, .depthwise = true, vnni}, in, o);
    else if (l->pooled || l->down.count * l->across.count > 1)
        weigh_points(l, (struct form){POINTS, .vnni = vnni}, in, o);
    else
        weigh_points(l, (struct form){1, .vnni = vnni}, in, o);
}

static void weigh(const struct integer_layer *layer, const int16_t *in, const int16_t *added,
                  int16_t *out) { // NOLINT(readability-non-const-parameter): it is written
    const struct operands operands = {.added = added, out};
    if (has_vnni())
        weigh_with(true, layer, in, operands);
    else
        weigh_with(false, layer, in, operands);
}

const struct integer_kernels ISA_NAME(integer_kernels) = {weigh};
