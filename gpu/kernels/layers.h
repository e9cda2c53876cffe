/* Gathering a batch, activations, and the layers without weights. Pictures are channels last. */

#define DRAWN(index) (AT(const struct drawn, op->drawn) + (index))

struct pixel {
    word row, y, x, channel;
};

FUNCTION struct pixel pixel_at(word item, word height, word width, word channels) {
    const word line = item / channels / width;
    const struct pixel pixel = {line / height, line % height, item / channels % width,
                                item % channels};
    return pixel;
}

/* in: all pictures, as bytes. */
FUNCTION void gather_pixels(floats memory, operation op, word item) {
    const int height = op->picture.height, width = op->picture.width;
    const word channels = op->picture.channels;
    const struct pixel to = pixel_at(item, height, width, channels);
    GLOBAL const struct drawn *drawn = DRAWN(to.row);
    const int y = WITHIN((int)to.y + drawn->down, 0, height - 1);
    const int x =
        WITHIN((drawn->flip ? width - 1 - (int)to.x : (int)to.x) + drawn->across, 0, width - 1);
    const wide from = (((wide)drawn->row * height + y) * width + x) * channels + to.channel;
    memory[op->out + item] = AT(unsigned char, op->in[0])[from] * (1.0F / 255);
}

/* in: all positions. */
FUNCTION void gather_positions(floats memory, operation op, word item) {
    const word features = op->picture.channels;
    memory[op->out + item] = INPUT(0)[DRAWN(item / features)->row * features + item % features];
}

/* What dropout multiplies a value by. */
FUNCTION float dropout_factor(floats memory, operation op, word item) {
    const float dropout = op->layer.dropout * CONTROL->now.fade;
    const word threshold = (word)(dropout * 16777216.0F), width = op->layer.width;
    if (!threshold)
        return 1;
    GLOBAL const struct drawn *drawn = DRAWN(item / width);
    const word key = (word)keyed(joined(drawn->key), op->layer.index);
    word bits = (drawn->position * width + item % width + key) * 0x9e3779b1U;
    bits = (bits ^ (bits >> 15) ^ key) * 0x85ebca6bU;
    return ((bits ^ (bits >> 13)) * 0xc2b2ae35U) >> 8 >= threshold ? 1 / (1 - dropout) : 0;
}

/* The activation and dropout. aside: the slopes, if they are wanted. */
FUNCTION void apply_activation(floats memory, operation op, word item, float x) {
    float y = x, slope = 1;
    if (op->layer.activation == OP_RELU) {
        y = relu(x);
        slope = x > 0;
    } else if (op->layer.activation != OP_IDENTITY) {
        const float share = 1 / (1 + exp(-x));
        y = op->layer.activation == OP_SILU ? x * share : share;
        slope = y * (1 - share) + (op->layer.activation == OP_SILU ? share : 0);
    }
    const float kept = dropout_factor(memory, op, item);
    memory[op->out + item] = y * kept;
    if (op->aside)
        memory[op->aside + item] = slope * kept;
}

/* in: a product's parts, biases. */
FUNCTION void activate(floats memory, operation op, word item) {
    apply_activation(memory, op, item,
                     sum_of_parts(memory, op, item) + INPUT(1)[item % op->picture.channels]);
}

/* in: one array, or two. */
FUNCTION void add_up(floats memory, operation op, word item) {
    put(memory, op, item, INPUT(0)[item] + (op->in[1] ? INPUT(1)[item] : 0));
}

/* The index of the first largest input in the window of this output. */
FUNCTION word pool_winner(floats memory, operation op, struct pixel output) {
    const word channels = op->picture.channels, line = op->picture.width * channels;
    const word corner = (output.row * op->picture.height + 2 * output.y) * line +
                        2 * output.x * channels + output.channel;
    word best = corner;
    for (word k = 1; k < 4; k++) {
        const word next = corner + k / 2 * line + k % 2 * channels;
        best = INPUT(0)[next] > INPUT(0)[best] ? next : best;
    }
    return best;
}

FUNCTION void pool(floats memory, operation op, word item) {
    const struct pixel output =
        pixel_at(item, op->picture.height / 2, op->picture.width / 2, op->picture.channels);
    memory[op->out + item] = INPUT(0)[pool_winner(memory, op, output)];
}

/* in: the input, the output's gradient. */
FUNCTION void pool_gradient(floats memory, operation op, word item) {
    const word height = op->picture.height / 2, width = op->picture.width / 2;
    const word channels = op->picture.channels;
    struct pixel at = pixel_at(item, op->picture.height, op->picture.width, channels);
    at.y /= 2;
    at.x /= 2;
    const bool won = at.y < height && at.x < width && pool_winner(memory, op, at) == item;
    put(memory, op, item,
        won ? INPUT(1)[((at.row * height + at.y) * width + at.x) * channels + at.channel] : 0);
}

FUNCTION void mean(floats memory, operation op, word item) {
    const word pixels = op->picture.height * op->picture.width, channels = op->picture.channels;
    const floats first = INPUT(0) + item / channels * pixels * channels + item % channels;
    memory[op->out + item] = sum_of(first, pixels, channels) / pixels;
}

/* in: the input, the output's gradient. */
FUNCTION void mean_gradient(floats memory, operation op, word item) {
    const word pixels = op->picture.height * op->picture.width, channels = op->picture.channels;
    put(memory, op, item,
        INPUT(1)[item / (pixels * channels) * channels + item % channels] / pixels);
}
