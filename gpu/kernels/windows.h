/* Layers that slide a window of any shape over `picture`. */

/* A walk over some taps of one axis: a pixel's place in the other array and its tap, and how both
 * change from one to the next. */
struct walk {
    int count, place, tap, place_step, tap_step;
};

FUNCTION int quotient(int value, int divisor) {
    return divisor == 1 ? value : divisor == 2 ? value >> 1 : value / divisor;
}

/* The inputs that an output reads. */
FUNCTION struct walk inputs_of(struct op_slide axis, int output, int length) {
    const int start = output * axis.stride - axis.padding, step = axis.dilation;
    const int first = start < 0 ? quotient(step - 1 - start, step) : 0;
    const int room = length - start > 0 ? quotient(length - start + step - 1, step) : 0;
    const struct walk walk = {LESSER((int)axis.size, room) - first, start + first * step, first,
                              step, 1};
    return walk;
}

/* The outputs that read an input, from the last one. */
FUNCTION struct walk outputs_of(struct op_slide axis, int input) {
    const int stride = axis.stride, dilation = axis.dilation, padded = input + axis.padding;
    const int last = LESSER(quotient(padded, stride), (int)axis.outputs - 1);
    struct walk walk = {0, last, padded - last * stride, -1, stride};
    if (dilation > 1) {
        while (walk.place >= 0 && walk.tap % dilation) {
            walk.place--;
            walk.tap += stride;
        }
        while (walk.tap_step % dilation) {
            walk.place_step--;
            walk.tap_step += stride;
        }
        walk.tap /= dilation;
        walk.tap_step /= dilation;
    }
    if (walk.place >= 0 && walk.tap < (int)axis.size)
        walk.count = 1 + LESSER(quotient(walk.place, -walk.place_step),
                                quotient(axis.size - 1 - walk.tap, walk.tap_step));
    return walk;
}

/* The pixels of the other array that an item meets: `origin` is its picture's first. */
struct meeting {
    struct walk down, across;
    word origin, width, channel;
};

FUNCTION struct meeting meet_inputs(operation op, word item) {
    const word height = op->picture.height, width = op->picture.width;
    const struct pixel at =
        pixel_at(item, op->window.down.outputs, op->window.across.outputs, op->picture.channels);
    const struct meeting meeting = {inputs_of(op->window.down, at.y, height),
                                    inputs_of(op->window.across, at.x, width),
                                    at.row * height * width, width, at.channel};
    return meeting;
}

FUNCTION struct meeting meet_outputs(operation op, word item) {
    const word height = op->window.down.outputs, width = op->window.across.outputs;
    const struct pixel at =
        pixel_at(item, op->picture.height, op->picture.width, op->picture.channels);
    const struct meeting meeting = {outputs_of(op->window.down, at.y),
                                    outputs_of(op->window.across, at.x), at.row * height * width,
                                    width, at.channel};
    return meeting;
}

/* Runs `body` with each `pixel` and `tap` of the meeting `m`. */
#define EACH_TAP(m, body)                                                                          \
    for (int y = 0; y < (m).down.count; y++) {                                                     \
        UNROLL_FEW                                                                                 \
        for (int x = 0; x < (m).across.count; x++) {                                               \
            const word pixel = (m).origin +                                                        \
                               ((m).down.place + y * (m).down.place_step) * (m).width +            \
                               (m).across.place + x * (m).across.place_step;                       \
            const word tap = ((m).down.tap + y * (m).down.tap_step) * op->window.across.size +     \
                             (m).across.tap + x * (m).across.tap_step;                             \
            body;                                                                                  \
        }                                                                                          \
    }

/* Each input goes to its places in the patches. Those of the padding stay 0. */
FUNCTION void unfold(floats memory, operation op, word item, word lanes) {
    const struct quad value = load(INPUT(0) + item, lanes);
    const struct meeting m = meet_outputs(op, item);
    EACH_TAP(m, store_as(op->narrow_out, memory + op->out,
                         pixel * op->window.pitch + tap * op->picture.channels + m.channel, value,
                         lanes))
}

/* in: the patches' gradient. */
FUNCTION void fold(floats memory, operation op, word item, word lanes) {
    const struct meeting m = meet_outputs(op, item);
    const word channels = op->picture.channels, pitch = op->window.pitch;
    struct quad sum = quad_of(0);
    if (op->narrow_in) {
        EACH_TAP(m,
                 sum = plus(sum,
                            load_as(1, INPUT(0), pixel * pitch + tap * channels + m.channel, lanes),
                            lanes))
    } else {
        EACH_TAP(m,
                 sum = plus(sum, load(INPUT(0) + pixel * pitch + tap * channels + m.channel, lanes),
                            lanes))
    }
    put(memory, op, item, sum, lanes);
}

/* aside, if given: the tap of the first largest input. */
FUNCTION void pool(floats memory, operation op, word item, word lanes) {
    const struct meeting m = meet_inputs(op, item);
    struct quad best = quad_of(0), winner = quad_of(-1);
    EACH_TAP(m, {
        const struct quad value = load(INPUT(0) + pixel * op->picture.channels + m.channel, lanes);
        EACH_LANE if (winner.v[k] < 0 || value.v[k] > best.v[k]) {
            best.v[k] = value.v[k];
            winner.v[k] = tap;
        }
    })
    store(memory + op->out + item, best, lanes);
    if (op->aside)
        store(memory + op->aside + item, winner, lanes);
}

/* in: the winners, the output's gradient. */
FUNCTION void pool_gradient(floats memory, operation op, word item, word lanes) {
    const struct meeting m = meet_outputs(op, item);
    struct quad sum = quad_of(0);
    EACH_TAP(m, {
        const word at = pixel * op->picture.channels + m.channel;
        const struct quad winner = load(INPUT(0) + at, lanes);
        const struct quad gradient = load(INPUT(1) + at, lanes);
        EACH_LANE sum.v[k] += winner.v[k] == tap ? gradient.v[k] : 0;
    })
    put(memory, op, item, sum, lanes);
}

/* The sum of in[0] times the weights, in[1]. */
FUNCTION struct quad weigh_taps(floats memory, operation op, struct meeting m, word lanes) {
    const word channels = op->picture.channels;
    struct quad sum = quad_of(0);
    EACH_TAP(m, sum = plus(sum,
                           times(load(INPUT(0) + pixel * channels + m.channel, lanes),
                                 load(INPUT(1) + tap * channels + m.channel, lanes), lanes),
                           lanes))
    return sum;
}

/* in: the input, weights, biases. */
FUNCTION void depthwise(floats memory, operation op, word item, word lanes) {
    const struct meeting m = meet_inputs(op, item);
    apply_activation(
        memory, op, item,
        plus(weigh_taps(memory, op, m, lanes), load(INPUT(2) + m.channel, lanes), lanes), lanes);
}

/* in: the output's gradient, weights. */
FUNCTION void depthwise_gradient(floats memory, operation op, word item, word lanes) {
    put(memory, op, item, weigh_taps(memory, op, meet_outputs(op, item), lanes), lanes);
}

/* in: the input, the output's gradient. out: [parts][taps][channels], each part of some lines. */
FUNCTION void depthwise_weights(floats memory, operation op, word item, word lanes) {
    const struct op_slide down = op->window.down, across = op->window.across;
    const word height = op->picture.height, width = op->picture.width;
    const word channels = op->picture.channels;
    const struct pixel tap = pixel_at(item, down.size, across.size, channels);
    struct quad sum = quad_of(0);
    for (word line = tap.row; line < op->rows * down.outputs; line += op->parts) {
        const word y = line % down.outputs * down.stride + tap.y * down.dilation - down.padding;
        const floats inputs =
            INPUT(0) + (line / down.outputs * height + y) * width * channels + tap.channel;
        const floats gradients = INPUT(1) + line * across.outputs * channels + tap.channel;
        for (word output = 0; y < height && output < across.outputs; output++) {
            const word x = output * across.stride + tap.x * across.dilation - across.padding;
            if (x < width)
                sum = plus(sum,
                           times(load(inputs + x * channels, lanes),
                                 load(gradients + output * channels, lanes), lanes),
                           lanes);
        }
    }
    store(memory + op->out + item, sum, lanes);
}
