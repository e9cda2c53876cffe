/* Activations, sums, means and gates. */

/* What dropout multiplies a value by. */
FUNCTION float dropout_factor(floats memory, operation op, word item) {
    const float dropout = op->layer.dropout * CONTROL->now.fade;
    const word threshold = (word)(dropout * 16777216.0F), width = op->layer.width;
    if (!threshold)
        return 1;
    GLOBAL const struct drawn *drawn = DRAWN(item / width);
    const word key = (word)keyed(joined(drawn->key[0], drawn->key[1]), op->layer.index);
    word bits = (drawn->position * width + item % width + key) * 0x9e3779b1U;
    bits = (bits ^ (bits >> 15) ^ key) * 0x85ebca6bU;
    return ((bits ^ (bits >> 13)) * 0xc2b2ae35U) >> 8 >= threshold ? 1 / (1 - dropout) : 0;
}

FUNCTION float activated(word activation, float x, float *slope) {
    if (activation == OP_IDENTITY) {
        *slope = 1;
        return x;
    }
    if (activation == OP_RELU || activation == OP_RELU6) {
        const bool capped = activation == OP_RELU6 && x >= 6;
        *slope = x > 0 && !capped;
        return capped ? 6 : relu(x);
    }
    const bool hard = activation >= OP_HARD_SIGMOID;
    const float line = x / 6 + 0.5F;
    const float share = hard ? (line > 1 ? 1 : relu(line)) : 1 / (1 + exp(-x));
    const float rise = hard ? (x > -3 && x < 3 ? 1.0F / 6 : 0) : share * (1 - share);
    const bool gates = activation == OP_SILU || activation == OP_HARD_SWISH;
    *slope = gates ? x * rise + share : rise;
    return gates ? x * share : share;
}

/* The activation and dropout. aside: the slopes, if they are wanted. */
FUNCTION void apply_activation(floats memory, operation op, word item, struct quad x, word lanes) {
    struct quad slopes = x;
    EACH_LANE {
        const float kept = op->layer.dropout > 0 ? dropout_factor(memory, op, item + k) : 1;
        float slope;
        x.v[k] = activated(op->layer.activation, x.v[k], &slope) * kept;
        slopes.v[k] = slope * kept;
    }
    store(memory + op->out + item, x, lanes);
    if (op->aside)
        store(memory + op->aside + item, slopes, lanes);
}

/* in: a product's parts, biases. */
FUNCTION void activate(floats memory, operation op, word item, word lanes) {
    const struct quad biases = load(INPUT(1) + item % op->picture.channels, lanes);
    apply_activation(memory, op, item, plus(sum_of_parts(memory, op, item, lanes), biases, lanes),
                     lanes);
}

/* in: an array's parts, and optionally another array. */
FUNCTION void add_up(floats memory, operation op, word item, word lanes) {
    const struct quad other = op->in[1] ? load(INPUT(1) + item, lanes) : quad_of(0);
    struct quad sum = plus(sum_of_parts(memory, op, item, lanes), other, lanes);
    EACH_LANE sum.v[k] = op->sum.scale * (op->sum.relu ? relu(sum.v[k]) : sum.v[k]);
    put(memory, op, item, sum, lanes);
}

/* in: a matrix, and optionally another that multiplies it. out: [chunks of rows][channels]. */
FUNCTION void column_sums(floats memory, operation op, word item, word lanes) {
    const word width = op->picture.channels, first = item / width * op->sum.chunk_rows;
    const word count = LESSER(op->sum.chunk_rows, op->sum.rows - first);
    const word origin = first * width + item % width;
    struct quad sum = quad_of(0);
    if (op->in[1]) {
        UNROLL_SOME
        for (word i = 0; i < count; i++)
            sum = plus(sum,
                       times(load(INPUT(0) + origin + i * width, lanes),
                             load(INPUT(1) + origin + i * width, lanes), lanes),
                       lanes);
    } else if (op->narrow_in) {
        UNROLL_SOME
        for (word i = 0; i < count; i++)
            sum = plus(sum, load_as(1, INPUT(0), origin + i * width, lanes), lanes);
    } else {
        sum = sum_of(INPUT(0) + origin, count, width, lanes);
    }
    put(memory, op, item, times(sum, quad_of(op->sum.scale), lanes), lanes);
}

/* in: optional pictures; for each, a value for each channel, which multiplies all its pixels. */
FUNCTION void spread(floats memory, operation op, word item, word lanes) {
    const word channels = op->picture.channels;
    const word size = op->picture.height * op->picture.width * channels;
    const struct quad values = op->in[0] ? load(INPUT(0) + item, lanes) : quad_of(op->sum.scale);
    put(memory, op, item,
        times(values, load(INPUT(1) + item / size * channels + item % channels, lanes), lanes),
        lanes);
}
