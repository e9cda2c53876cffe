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

/* Forward sums are taken around the first pixel, so that a large mean does not drown the variance.
 * in[2]: backward, the output's gradient. out: [slices][chunks][2][channels]. */
FUNCTION void norm_chunks(floats memory, operation op, word item) {
    const word channels = op->picture.channels, chunks = op->norm.chunks;
    const word channel = item % channels, slice = item / channels / chunks;
    const struct extent extent = slice_extent(memory, op, slice);
    const word origin = extent.first * channels + channel, pair = 2 * slice * channels + channel;
    const float centre = op->norm.backward ? INPUT(1)[pair] : INPUT(0)[origin];
    const float scale = op->norm.backward ? INPUT(1)[pair + channels] : 1;
    float sum = 0, products = 0;
    for (word pixel = item / channels % chunks; pixel < extent.count; pixel += chunks) {
        const float x = (INPUT(0)[origin + pixel * channels] - centre) * scale;
        const float term = op->norm.backward ? INPUT(2)[origin + pixel * channels] : x;
        sum += term;
        products += term * x;
    }
    memory[op->out + 2 * item - channel] = sum;
    memory[op->out + 2 * item - channel + channels] = products;
}

/* in[2]: the chunks. out: [slices][2][channels], forward as means and scales. */
FUNCTION void norm_slices(floats memory, operation op, word item) {
    const word channels = op->picture.channels, chunks = op->norm.chunks;
    const word channel = item % channels, slice = item / channels;
    const floats sums = INPUT(2) + 2 * slice * chunks * channels + channel;
    float first = sum_of(sums, chunks, 2 * channels);
    float second = sum_of(sums + channels, chunks, 2 * channels);
    if (!op->norm.backward) {
        const struct extent extent = slice_extent(memory, op, slice);
        const float offset = first / extent.count;
        first = INPUT(0)[extent.first * channels + channel] + offset;
        second = 1 / sqrt(relu(second / extent.count - offset * offset) + op->norm.epsilon);
    }
    memory[op->out + 2 * item - channel] = first;
    memory[op->out + 2 * item - channel + channels] = second;
}

FUNCTION word slice_of(floats memory, operation op, word item) {
    const word size = op->picture.height * op->picture.width * op->picture.channels;
    return AT(word, op->slices)[item / size];
}

FUNCTION float standardised(floats memory, operation op, word item, word pair) {
    return (INPUT(0)[item] - INPUT(1)[pair]) * INPUT(1)[pair + op->picture.channels];
}

/* in[2]: the shifts. */
FUNCTION void normalise(floats memory, operation op, word item) {
    const word channels = op->picture.channels, channel = item % channels;
    const word pair = 2 * slice_of(memory, op, item) * channels + channel;
    const float y = standardised(memory, op, item, pair) + INPUT(2)[channel];
    memory[op->out + item] = op->layer.activation == OP_RELU ? relu(y) : y;
}

/* dx = scale * (g - mean(g) - x * mean(g x)). in[2]: g. in[3]: the slices' backward sums. */
FUNCTION void norm_gradient(floats memory, operation op, word item) {
    const word channels = op->picture.channels, slice = slice_of(memory, op, item);
    const word pair = 2 * slice * channels + item % channels;
    const float pull =
        INPUT(3)[pair] + standardised(memory, op, item, pair) * INPUT(3)[pair + channels];
    put(memory, op, item,
        (INPUT(2)[item] - pull / slice_extent(memory, op, slice).count) *
            INPUT(1)[pair + channels]);
}
