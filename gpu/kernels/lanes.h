/* A thread's values: 1 or LANES_WIDE neighbours, which then move as one. */

struct quad {
    float v[LANES_WIDE];
};

#define EACH_LANE UNROLL for (word k = 0; k < LANES_WIDE; k++) if (k < lanes)

FUNCTION struct quad quad_of(float value) {
    const struct quad quad = {{value, value, value, value}};
    return quad;
}

FUNCTION struct quad load(floats from, word lanes) {
    if (lanes == 1)
        return quad_of(*from);
    const float4 whole = *(GLOBAL const float4 *)from;
    const struct quad quad = {{whole.x, whole.y, whole.z, whole.w}};
    return quad;
}

FUNCTION void store(floats to, struct quad quad, word lanes) {
    const float4 whole = {quad.v[0], quad.v[1], quad.v[2], quad.v[3]};
    if (lanes == 1)
        *to = quad.v[0];
    else
        *(GLOBAL float4 *)to = whole;
}

/* To the nearest bfloat16, and of two to the even one. */
FUNCTION word narrowed(float value) {
    const word bits = BITS_OF(value);
    return value != value ? 0x7fc0U : (bits + 0x7fffU + (bits >> 16 & 1)) >> 16;
}

FUNCTION struct quad load_as(word narrow, floats array, word index, word lanes) {
    if (!narrow)
        return load(array + index, lanes);
    GLOBAL const unsigned short *from = (GLOBAL const unsigned short *)array + index;
    if (lanes == 1)
        return quad_of(FLOAT_OF((word)*from << 16));
    const uint2 pairs = *(GLOBAL const uint2 *)from;
    const struct quad quad = {{FLOAT_OF(pairs.x << 16), FLOAT_OF(pairs.x & 0xffff0000U),
                               FLOAT_OF(pairs.y << 16), FLOAT_OF(pairs.y & 0xffff0000U)}};
    return quad;
}

FUNCTION void store_as(word narrow, floats array, word index, struct quad quad, word lanes) {
    GLOBAL unsigned short *to = (GLOBAL unsigned short *)array + index;
    const uint2 pairs = {narrowed(quad.v[0]) | narrowed(quad.v[1]) << 16,
                         narrowed(quad.v[2]) | narrowed(quad.v[3]) << 16};
    if (!narrow)
        store(array + index, quad, lanes);
    else if (lanes == 1)
        *to = (unsigned short)pairs.x;
    else
        *(GLOBAL uint2 *)to = pairs;
}

FUNCTION struct quad plus(struct quad a, struct quad b, word lanes) {
    EACH_LANE a.v[k] += b.v[k];
    return a;
}

FUNCTION struct quad times(struct quad a, struct quad b, word lanes) {
    EACH_LANE a.v[k] *= b.v[k];
    return a;
}

FUNCTION struct quad sum_of(floats values, word count, word stride, word lanes) {
    struct quad sum = quad_of(0);
    UNROLL_SOME
    for (word i = 0; i < count; i++)
        sum = plus(sum, load(values + i * stride, lanes), lanes);
    return sum;
}

FUNCTION struct quad sum_of_parts(floats memory, operation op, word index, word lanes) {
    return sum_of(INPUT(0) + index, op->parts, op->part_stride, lanes);
}

/* Writes an output that may be a part of a layer's gradient. */
FUNCTION void put(floats memory, operation op, word index, struct quad value, word lanes) {
    if (op->slopes) {
        const struct quad slope = load(memory + op->slopes + index, lanes);
        EACH_LANE value.v[k] =
            op->slopes_are_outputs ? (slope.v[k] > 0 ? value.v[k] : 0) : value.v[k] * slope.v[k];
    }
    if (op->adds)
        value = plus(load_as(op->narrow_out, memory + op->out, index, lanes), value, lanes);
    store_as(op->narrow_out, memory + op->out, index, value, lanes);
}
