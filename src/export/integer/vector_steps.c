#include "export/integer/vector_steps.h"

#include "base/memory.h"
#include "export/integer/compiler.h"

#include <string.h>

/* As windows.c writes it. */
struct axis {
    int32_t outputs, length, size, stride, padding, dilation;
};

struct window_words {
    int32_t side, channels;
    struct axis down, across;
};

/* A dense layer is a convolution of one point. */
static struct window_words window_of(enum code code, const int32_t *word) {
    const struct axis point = {1, 1, 1, 1, 0, 1};
    struct window_words w = {1, word[code == CODE_dense], point, point};
    if (code == CODE_convolution) {
        memcpy(&w, word + 8, sizeof w);
    } else if (code == CODE_depthwise) {
        memcpy(&w.down, word + 5, sizeof w.down);
        memcpy(&w.across, word + 11, sizeof w.across);
    }
    return w;
}

static size_t padded_length(struct axis axis) {
    return (size_t)axis.length + 2 * (size_t)axis.padding;
}

static void place_window(struct vector_step *step, struct window_words w) {
    struct integer_layer *l = &step->layer;
    const size_t channels = (size_t)w.channels, line = padded_length(w.across) * channels;
    step->lines = (size_t)w.down.length;
    step->line = (size_t)w.across.length * channels;
    step->padded_line = line;
    step->corner = (size_t)w.down.padding * line + (size_t)w.across.padding * channels;
    step->padded_size = padded_length(w.down) * line + INTEGER_PAD;
    l->pooled = w.side == 2;
    l->down = (struct integer_axis){(size_t)w.down.outputs, (size_t)w.down.stride * line};
    l->across = (struct integer_axis){(size_t)w.across.outputs, (size_t)w.across.stride * channels};
    l->rows = (struct integer_axis){(size_t)w.down.size, (size_t)w.down.dilation * line};
    l->taps = l->depthwise ? (struct integer_axis){(size_t)w.across.size,
                                                   (size_t)w.across.dilation * channels}
                           : (struct integer_axis){((size_t)w.across.size * channels + 1) / 2, 2};
}

/* Among the bytes that runtime/fixed_weigh.h reads. */
static size_t weight_place(size_t units, size_t inputs, size_t unit, size_t input) {
    if (unit == units / 2 * 2)
        return unit * inputs + input;
    const size_t start = unit / 2 * 2 * inputs;
    return input < inputs / 4 * 4
               ? start + input / 4 * 8 + unit % 2 * 4 + input % 2 * 2 + input / 2 % 2
               : start + 2 * input + unit % 2;
}

static void copy_weights(const struct integer_layer *l, size_t inputs, const int8_t *from,
                         int8_t *to) {
    const size_t span = inputs / l->rows.count, stride = 2 * integer_padded(l->units);
    for (size_t row = 0; row < l->rows.count; row++, to += l->taps.count * stride)
        for (size_t i = 0; i < span; i++)
            for (size_t unit = 0; unit < l->units; unit++)
                if (l->depthwise)
                    to[i * stride + 2 * unit] = from[unit * inputs + i * l->rows.count + row];
                else
                    to[i / 2 * stride + 2 * unit + i % 2] =
                        from[weight_place(l->units, inputs, unit, row * span + i)];
}

static size_t output_count(const struct integer_layer *l) {
    return l->down.count * l->across.count * l->units;
}

static bool prepare(const struct program *program, struct vector_step *step) {
    const int32_t *word = (const int32_t *)program->words.bytes + step->start.word;
    const int16_t *half = (const int16_t *)program->halves.bytes + step->start.half;
    const bool depthwise = step->code == CODE_depthwise;
    struct integer_layer *l = &step->layer;
    *l = (struct integer_layer){(size_t)word[0], .depthwise = depthwise, .least = word[2],
                                .share = depthwise ? 0 : word[4]};
    step->kernels = ISA_SELECT(integer_kernels, isa_current());
    step->source = word[depthwise ? 4 : 5];
    step->added = depthwise ? NOWHERE : word[6];
    place_window(step, window_of(step->code, word));

    const size_t padded = integer_padded(l->units);
    int32_t *shifts = step->memory =
        memory_zeroed(padded, 3 * sizeof *shifts + 2 * l->rows.count * l->taps.count);
    if (!shifts)
        return false;
    int32_t *multipliers = shifts + padded, *biases = multipliers + padded;
    int8_t *weights = (int8_t *)(biases + padded);
    for (size_t unit = 0; unit < l->units; unit++, half += 2) {
        shifts[unit] = half[0] & 31;
        multipliers[unit] = (uint16_t)half[0] >> 5;
        biases[unit] = half[1] * word[3];
    }
    copy_weights(l, (size_t)word[1], (const int8_t *)program->bytes.bytes + step->start.byte,
                 weights);
    l->shifts = shifts;
    l->multipliers = multipliers;
    l->biases = biases;
    l->weights = weights;
    return true;
}

bool vector_steps_prepare(struct program *program) {
    struct vector_step *steps = (struct vector_step *)program->vector_steps.bytes;
    for (size_t i = 0; i < program->vector_steps.length / sizeof *steps; i++) {
        if (!prepare(program, &steps[i]))
            return false;
        program->scratch =
            MAX(program->scratch, steps[i].padded_size + output_count(&steps[i].layer));
    }
    return !program->vector_steps.failed;
}

void vector_steps_free(struct program *program) {
    struct vector_step *steps = (struct vector_step *)program->vector_steps.bytes;
    for (size_t i = 0; i < program->vector_steps.length / sizeof *steps; i++)
        free(steps[i].memory);
    buffer_free(&program->vector_steps);
}

/* The output may overlap both sources, so it is made apart. */
void vector_step_run(const struct vector_step *step, const int16_t *in, const int16_t *added,
                     int16_t *out, int16_t *scratch) {
    int16_t *results = scratch + step->padded_size;
    if (step->corner)
        memset(scratch, 0, step->padded_size * sizeof *scratch);
    for (size_t y = 0; y < step->lines; y++)
        memcpy(scratch + step->corner + y * step->padded_line, in + y * step->line,
               step->line * sizeof *in);
    step->kernels->weigh(&step->layer, scratch, added, results);
    memcpy(out, results, output_count(&step->layer) * sizeof *out);
}
