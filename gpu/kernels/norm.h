/* Batch norm, each slice by itself. Either way two sums are taken for each channel of a slice,
 * first in chunks: forward of x and x^2, backward of g and g x with x standardised.
 * in: the input; [slices][means, scales]; then as each function says. */

struct extent {
    word first, count; /* pixels of the batch */
};

FUNCTION struct extent slice_extent(floats memory, operation op, word slice) {
    GLOBAL const word *starts = AT(word, op->slices) + op->rows;
    const word pixels = op->picture.height * op->picture.width;
    const word end = WITHIN(LIVE_ROWS, starts[slice] + 1, starts[slice + 1]);
    const struct extent extent = {starts[slice] * pixels, (end - starts[slice]) * pixels};
    return extent;
}

FUNCTION struct quad standardised(struct quad x, struct quad centre, struct quad scale,
                                  word lanes) {
    EACH_LANE x.v[k] = (x.v[k] - centre.v[k]) * scale.v[k];
    return x;
}

/* Forward sums are taken around the first pixel, so that a large mean does not drown the variance.
 * in[2]: backward, the output's gradient. out: [slices][chunks][2][channels]. */
FUNCTION void norm_chunks(floats memory, operation op, word item, word lanes) {
    const word channels = op->picture.channels, chunks = op->norm.chunks;
    const word channel = item % channels, slice = item / channels / chunks;
    const struct extent extent = slice_extent(memory, op, slice);
    const word origin = extent.first * channels + channel, pair = 2 * slice * channels + channel;
    const word chunk = item / channels % chunks, stride = chunks * channels;
    const word count = (extent.count + chunks - 1 - chunk) / chunks;
    const floats inputs = INPUT(0) + origin + chunk * channels;
    struct quad sum = quad_of(0), products = sum;
    if (op->norm.backward) {
        const struct quad mean = load(INPUT(1) + pair, lanes);
        const struct quad scale = load(INPUT(1) + pair + channels, lanes);
        const floats gradients = INPUT(2) + origin + chunk * channels;
        UNROLL_FEW
        for (word i = 0; i < count; i++) {
            const struct quad x =
                standardised(load(inputs + i * stride, lanes), mean, scale, lanes);
            const struct quad gradient = load(gradients + i * stride, lanes);
            sum = plus(sum, gradient, lanes);
            products = plus(products, times(gradient, x, lanes), lanes);
        }
    } else {
        const struct quad centre = load(INPUT(0) + origin, lanes);
        UNROLL_SOME
        for (word i = 0; i < count; i++) {
            const struct quad x =
                standardised(load(inputs + i * stride, lanes), centre, quad_of(1), lanes);
            sum = plus(sum, x, lanes);
            products = plus(products, times(x, x, lanes), lanes);
        }
    }
    store(memory + op->out + 2 * item - channel, sum, lanes);
    store(memory + op->out + 2 * item - channel + channels, products, lanes);
}

/* in[2]: the chunks. out: [slices][2][channels], forward as means and scales. */
FUNCTION void norm_slices(floats memory, operation op, word item, word lanes) {
    const word channels = op->picture.channels, chunks = op->norm.chunks;
    const word channel = item % channels, slice = item / channels;
    const floats sums = INPUT(2) + 2 * slice * chunks * channels + channel;
    struct quad first = sum_of(sums, chunks, 2 * channels, lanes);
    struct quad second = sum_of(sums + channels, chunks, 2 * channels, lanes);
    if (!op->norm.backward) {
        const struct extent extent = slice_extent(memory, op, slice);
        const struct quad centre = load(INPUT(0) + extent.first * channels + channel, lanes);
        EACH_LANE {
            const float offset = first.v[k] / extent.count;
            first.v[k] = centre.v[k] + offset;
            second.v[k] =
                1 / sqrt(relu(second.v[k] / extent.count - offset * offset) + op->norm.epsilon);
        }
    }
    store(memory + op->out + 2 * item - channel, first, lanes);
    store(memory + op->out + 2 * item - channel + channels, second, lanes);
}

FUNCTION word slice_of(floats memory, operation op, word item) {
    const word size = op->picture.height * op->picture.width * op->picture.channels;
    return AT(word, op->slices)[item / size];
}

/* in[4], here and backward: optional gains. */
FUNCTION struct quad with_gain(floats memory, operation op, word channel, struct quad x,
                               word lanes) {
    return op->in[4] ? times(x, load(INPUT(4) + channel, lanes), lanes) : x;
}

/* in[2]: the shifts. */
FUNCTION void normalise(floats memory, operation op, word item, word lanes) {
    const word channels = op->picture.channels, channel = item % channels;
    const struct quad input = load(INPUT(0) + item, lanes), shift = load(INPUT(2) + channel, lanes);
    const floats pair = INPUT(1) + 2 * slice_of(memory, op, item) * channels + channel;
    const struct quad x =
        standardised(input, load(pair, lanes), load(pair + channels, lanes), lanes);
    apply_activation(memory, op, item, plus(with_gain(memory, op, channel, x, lanes), shift, lanes),
                     lanes);
}

/* dx = scale * (g - mean(g) - x * mean(g x)). in[2]: g. in[3]: the slices' backward sums. */
FUNCTION void norm_gradient(floats memory, operation op, word item, word lanes) {
    const struct quad input = load(INPUT(0) + item, lanes);
    struct quad gradient = load(INPUT(2) + item, lanes);
    const word channels = op->picture.channels, slice = slice_of(memory, op, item);
    const word channel = item % channels, pair = 2 * slice * channels + channel;
    const struct quad scale = load(INPUT(1) + pair + channels, lanes);
    const struct quad x = standardised(input, load(INPUT(1) + pair, lanes), scale, lanes);
    const struct quad pull = plus(load(INPUT(3) + pair, lanes),
                                  times(x, load(INPUT(3) + pair + channels, lanes), lanes), lanes);
    const float share = 1.0F / slice_extent(memory, op, slice).count;
    EACH_LANE gradient.v[k] = (gradient.v[k] - pull.v[k] * share) * scale.v[k];
    put(memory, op, item, with_gain(memory, op, channel, gradient, lanes), lanes);
}
