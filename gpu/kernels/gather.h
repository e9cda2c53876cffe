/* From all the examples, in[0], to a batch, as train/sgd/gather.c and train/warp.c do it. Pictures
 * are channels last. */

#define DRAWN(index) (AT(const struct drawn, op->drawn) + (index))

typedef GLOBAL const word *lucks;

struct pixel {
    word row, y, x, channel;
};

FUNCTION struct pixel pixel_at(word item, word height, word width, word channels) {
    const word line = item / channels / width;
    const struct pixel pixel = {line / height, line % height, item / channels % width,
                                item % channels};
    return pixel;
}

FUNCTION float uniform_of(word luck) {
    return (luck >> 8) * (1.0F / 16777216);
}

FUNCTION word luck_below(word luck, word bound) {
    return (word)((wide)luck * bound >> 32);
}

/* Where an output of a crop reads along one axis. */
FUNCTION float cropped(float cut, lucks luck, int size, int output) {
    const float share = 1 - cut * (0.5F + uniform_of(luck[0]) / 2);
    return uniform_of(luck[1]) * (1 - share) * (size - 1) + share * output;
}

/* in[1]: optionally, what is taken from each picture. */
FUNCTION void gather_pixels(floats memory, operation op, word item) {
    const int height = op->picture.height, width = op->picture.width;
    const word channels = op->picture.channels, line = width * channels;
    const struct pixel to = pixel_at(item, height, width, channels);
    GLOBAL const struct drawn *drawn = DRAWN(to.row);
    GLOBAL const unsigned char *from =
        AT(unsigned char, op->in[0]) + (wide)drawn->row * height * line + to.channel;
    const int x = drawn->flip ? width - 1 - (int)to.x : (int)to.x;
    float value;
    if (op->gather.zoom > 0) {
        const float cut = op->gather.zoom * uniform_of(drawn->luck[0]);
        const float row = cropped(cut, drawn->luck + 1, height, to.y);
        const float column = cropped(cut, drawn->luck + 3, width, x);
        const word below = (int)row + 1 < height ? line : 0;
        const word next = (int)column + 1 < width ? channels : 0;
        const float right = column - (int)column;
        from += (int)row * line + (int)column * channels;
        const float top = from[0] + right * (from[next] - from[0]);
        const float bottom = from[below] + right * (from[below + next] - from[below]);
        value = top + (row - (int)row) * (bottom - top);
    } else {
        value = from[WITHIN((int)to.y + drawn->down, 0, height - 1) * line +
                     WITHIN(x + drawn->across, 0, width - 1) * channels];
    }
    const word cut = op->gather.cutout;
    if (cut && to.y + cut - 1 - luck_below(drawn->luck[0], height + cut - 1) < cut &&
        to.x + cut - 1 - luck_below(drawn->luck[1], width + cut - 1) < cut)
        value = 128;
    memory[op->out + item] =
        value * (1.0F / 255) - (op->in[1] ? INPUT(1)[item % (height * line)] : 0);
}

FUNCTION void gather_floats(floats memory, operation op, word item) {
    const word size = op->picture.height * op->picture.width * op->picture.channels;
    memory[op->out + item] = INPUT(0)[DRAWN(item / size)->row * size + item % size];
}

FUNCTION float deviation_of(word luck) {
    return 3.4641F * (uniform_of(luck) - 0.5F);
}

FUNCTION bool is_masked(float most, lucks luck, word size, word index) {
    const word count = (word)(most * size * uniform_of(luck[0]));
    return index - luck_below(luck[1], size - count + 1) < count;
}

FUNCTION void gather_warped(floats memory, operation op, word item) {
    const struct op_warp w = op->warp;
    const word length = op->picture.height, size = op->picture.width * op->picture.channels;
    const word time = item / size % length, channel = item % size;
    GLOBAL const struct drawn *drawn = DRAWN(item / size / length);
    const lucks luck = drawn->luck;
    const float last = length - 1, at = time / fmax(last, 1.0F), arch = 4 * at * (1 - at);
    const float moved =
        w.shift * deviation_of(luck[0]) + w.stretch * deviation_of(luck[1]) * (at - 0.5F) +
        arch * (w.bend * deviation_of(luck[2]) + w.wave * deviation_of(luck[3]) * 5 * (0.5F - at));
    const float place = WITHIN(time + moved * last, 0.0F, last);
    const floats signal = INPUT(0) + drawn->row * length * size + channel;
    const float low = signal[(word)place * size];
    const float high = signal[LESSER((word)place + 1, length - 1) * size];
    float value = low + (place - (word)place) * (high - low);
    if (op->picture.width == 1 || op->picture.channels > 1)
        value *= 1 + w.gain * deviation_of(luck[4]);
    else if (is_masked(w.masked, luck + 6, length, time) ||
             is_masked(w.masked, luck + 8, size, channel))
        value = 0;
    else
        value += w.loudness * deviation_of(luck[4]) +
                 w.tilt * deviation_of(luck[5]) * ((float)channel / size - 0.5F);
    memory[op->out + item] = value;
}
