/* The layers other than dense and convolutional ones. Each step is as its file in runtime/ says. */
#include "base/maths.h"
#include "export/integer/compiler.h"
#include "export/integer/runtime/fixed_positions.h"
#include "net/forest.h"
#include "net/signal_features.h"

/* One step in the making. */
struct writing {
    struct compiler *compiler;
    const struct layer *layer;
    struct value sources[2];
    struct shape in;
    int room;
};

static double embed(const struct writing *step) {
    struct compiler *compiler = step->compiler;
    const struct layer *layer = step->layer;
    const struct network *network = &compiler->model->network;
    put_step(compiler, CODE_embed, step->room);
    PUT_WORDS(compiler, network->input.channels, layer->units);
    if (put_blanks(compiler,
                   (struct mark){0, 2 * (size_t)network->input.channels, layer->weight_count}))
        return 1;
    const double unit =
        2 * unit_for(INT8_MAX * weight_scale(layer->weights, layer->weight_count, 1));
    for (struct lookup at = {0}; next_lookup(network, layer, &at);) {
        const double scale = weight_scale(layer->weights + at.weight, at.slots * at.width, 1);
        put_half(compiler, (double)at.slots);
        put_ratio(compiler, scale / 256 / unit);
        for (size_t i = 0; i < at.slots * at.width; i++)
            put_byte(compiler, layer->weights[at.weight + i] / scale);
    }
    return unit;
}

static void put_bits(struct compiler *compiler, uint32_t word) {
    put_word(compiler, (int32_t)word);
}

static double forest(const struct writing *step) {
    struct compiler *compiler = step->compiler;
    const struct layer *layer = step->layer;
    const struct network *network = &compiler->model->network;
    const size_t units = (size_t)layer->units, trees = (size_t)layer->trees,
                 leaves = layer_leaves(layer);
    if (units > MOST_INTEGER_UNITS)
        compiler->refusal = "its trees have too many outputs";
    compiler->program->forest_units = MAX(compiler->program->forest_units, units);
    put_step(compiler, CODE_forest, step->room);
    PUT_WORDS(compiler, layer->units, layer->trees, network->input.channels);
    put_place(compiler, new_room(compiler, (size_t)network->input.channels));
    for (const int *slots = network->slots; slots < network->slots + network->input.channels;
         slots++) {
        put_half(compiler, ldexp(bins_per_slot(*slots), 8 - POSITION_BITS(*slots)));
        put_half(compiler, ldexp(*slots - 1, POSITION_BITS(*slots)));
    }
    if (put_blanks(compiler, (struct mark){leaves - trees, 2 * trees + 1, layer->weight_count}))
        return 1;
    double bound = 0;
    for (size_t at = 0; at < leaves; at += layer->words[at] + 1)
        bound +=
            INT8_MAX * weight_scale(layer->weights + at * units, (layer->words[at] + 1) * units, 1);
    const double fine =
        MAX(weight_scale(layer->weights, layer->weight_count, 1) / FULL, bound / MOST_FIXED);
    for (size_t at = 0; at < leaves; at += layer->words[at] + 1) {
        const size_t count = (layer->words[at] + 1) * units;
        const double scale = weight_scale(layer->weights + at * units, count, 1);
        put_half(compiler, layer->words[at]);
        put_half(compiler, scale / fine);
        for (size_t i = 1; i <= layer->words[at]; i++) {
            struct tree_split split = split_of_word(layer->words[at + i]);
            const uint32_t missing = missing_bin(network->slots[split.feature]);
            split.bin = split.bin >= missing && (split.test != TEST_EQUAL || split.bin == missing)
                            ? 255
                            : split.bin;
            put_bits(compiler, split_to_word(split));
        }
        for (size_t i = 0; i < count; i++)
            put_byte(compiler, layer->weights[at * units + i] / scale);
    }
    const double unit =
        MAX(MIN(unit_for(bound), 4 * layer_unit(compiler, layer)), unit_for(fine * FULL));
    put_ratio(compiler, fine / unit);
    return unit;
}

static double pool(const struct writing *step) {
    put_step(step->compiler, CODE_pool, step->room);
    put_place(step->compiler, step->sources[0].room);
    put_word(step->compiler, step->in.channels);
    put_window(step->compiler, step->layer, step->layer, step->sources[0].room, step->room);
    return step->sources[0].unit;
}

static double mean(const struct writing *step) {
    const double points = (double)step->in.height * step->in.width,
                 sum_unit = step->sources[0].unit / points;
    const double unit = MAX(layer_unit(step->compiler, step->layer), unit_for(sum_unit * FULL / 2));
    put_step(step->compiler, CODE_mean, step->room);
    put_place(step->compiler, step->sources[0].room);
    PUT_WORDS(step->compiler, points <= 2 * FULL ? points : NAN, step->in.channels);
    put_ratio(step->compiler, sum_unit / unit);
    return unit;
}

static double add(const struct writing *step) {
    const double coarser = MAX(step->sources[0].unit, step->sources[1].unit);
    const double unit = MAX(layer_unit(step->compiler, step->layer), unit_for(coarser * 256));
    put_step(step->compiler, CODE_add, step->room);
    put_word(step->compiler, (double)shape_size(step->in));
    for (int i = 0; i < 2; i++) {
        put_place(step->compiler, step->sources[i].room);
        put_word(step->compiler, 256 * step->sources[i].unit / unit);
    }
    return put_activation(step->compiler, step->layer, (struct value){step->room, .unit = unit})
        .unit;
}

static double gate(const struct writing *step) {
    struct compiler *compiler = step->compiler;
    const double product = step->sources[0].unit * step->sources[1].unit;
    const double unit = MAX(layer_unit(compiler, step->layer), product);
    put_step(compiler, CODE_gate, step->room);
    put_place(compiler, step->sources[0].room);
    put_place(compiler, step->sources[1].room);
    PUT_WORDS(compiler, (double)step->in.height * step->in.width, step->in.channels);
    put_ratio(compiler, product / unit);
    allow_overlap(compiler, step->room, step->sources[0].room, 0);
    return unit;
}

/* No output passes the root of the number of channels, however strange the input is. */
static double direction(const struct writing *step) {
    struct compiler *compiler = step->compiler;
    const double channels = step->in.channels, in = step->sources[0].unit;
    const double unit = MAX(layer_unit(compiler, step->layer), unit_for(sqrt(channels)));
    put_step(compiler, CODE_direction, step->room);
    put_place(compiler, step->sources[0].room);
    PUT_WORDS(compiler, (double)step->in.height * step->in.width, channels,
              MAX(1, channels * DIRECTION_FLOOR / (in * in)), 4 * channels / (unit * unit));
    allow_overlap(compiler, step->room, step->sources[0].room, 0);
    return unit;
}

static void put_signal(const struct writing *step, int source) {
    const int layer = step->layer->sources[MIN(source, step->layer->source_count - 1)];
    const struct shape shape = network_source_shape(&step->compiler->model->network, layer);
    put_place(step->compiler, step->sources[source].room);
    PUT_WORDS(step->compiler, shape.height, (double)signal_channels(shape));
}

static double dilated(const struct writing *step) {
    static const double UNIT = 0x1p-13;
    struct compiler *compiler = step->compiler;
    const struct layer *layer = step->layer;
    const size_t units = (size_t)layer->units;
    if (layer->sources[0] != NETWORK_INPUT || !compiler->model->schema.signal.length)
        compiler->refusal = "its kernels read something other than a signal";
    put_step(compiler, CODE_dilated, step->room);
    put_word(compiler, layer->units);
    put_signal(step, 0);
    put_word(compiler, compiler->program->input_bits);
    put_place(compiler, new_room(compiler, (size_t)step->in.height));
    if (put_blanks(compiler, (struct mark){units, 2 * units, 0}))
        return UNIT;
    for (size_t i = 0; i < units; i++) {
        put_bits(compiler, layer->words[i]);
        put_half(compiler, (int16_t)half_from_float(layer->biases[2 * i]));
        put_half(compiler, layer->biases[2 * i + 1] / UNIT);
    }
    return UNIT;
}

static double quantiles(const struct writing *step) {
    struct compiler *compiler = step->compiler;
    const struct layer *layer = step->layer;
    const size_t units = (size_t)layer->units;
    const struct shape second =
        network_source_shape(&compiler->model->network, layer->sources[layer->source_count - 1]);
    const double unit = MAX(layer_unit(compiler, layer), 0x1p-13);
    put_step(compiler, CODE_quantiles, step->room);
    PUT_WORDS(compiler, layer->units, QUANTILE_LIMIT / unit);
    put_place(compiler, new_room(compiler, (size_t)MAX(step->in.height, second.height)));
    put_signal(step, 0);
    put_signal(step, 1);
    if (put_blanks(compiler, (struct mark){2 * units, units, units}))
        return unit;
    for (size_t i = 0; i < units; i++) {
        const double fine = step->sources[quantile_of_word(layer->words[i]).second].unit / 256;
        const double ratio = layer->biases[2 * i + 1] * fine / unit;
        const int shift = ratio > 1 ? ilogb(ratio) + 1 : 0;
        put_bits(compiler, layer->words[i]);
        put_word(compiler, CLAMP(layer->biases[2 * i] / fine, -MOST_FIXED, MOST_FIXED));
        put_ratio(compiler, ldexp(ratio, -shift));
        put_byte(compiler, shift);
    }
    return unit;
}

static double spectrum(const struct writing *step) {
    static const double UNIT = 0x1p-10;
    struct compiler *compiler = step->compiler;
    const size_t length = (size_t)step->in.height, frame = spectrum_frame(length);
    const double frames = (double)spectrum_frames(length);
    const double per_power = power_unit(step->sources[0].unit, frame) / (frames * (double)frame);
    compiler->program->spectrum_frame = MAX(compiler->program->spectrum_frame, frame);
    put_step(compiler, CODE_spectrum, step->room);
    put_signal(step, 0);
    PUT_WORDS(compiler, (double)frame, frames, MAX(1, SPECTRUM_FLOOR / per_power),
              -maths_log(per_power) / LOGARITHM_UNIT);
    put_ratio(compiler, LOGARITHM_UNIT / UNIT);
    put_cosines(compiler, frame);
    return UNIT;
}

static double prototypes(const struct writing *step) {
    static const double UNIT = 0x1p-11, SUM_BITS = 15;
    struct compiler *compiler = step->compiler;
    const struct layer *layer = step->layer;
    const size_t units = (size_t)layer->units, inputs = layer->weight_count / units;
    const double in = step->sources[0].unit;
    put_step(compiler, CODE_prototypes, step->room);
    PUT_WORDS(compiler, layer->units, inputs < FULL ? (double)inputs : NAN);
    put_place(compiler, step->sources[0].room);
    put_word(compiler, (double)shape_size(layer->shape));
    if (put_blanks(compiler, (struct mark){2, 2 * units + 1, layer->weight_count}))
        return UNIT;
    PUT_WORDS(compiler, MIN(fabsf(layer->biases[units]) / in, MOST_FIXED),
              -maths_log(in) / LOGARITHM_UNIT - 4096 * SUM_BITS / PROTOTYPE_POWER);
    for (size_t unit = 0; unit < units; unit++) {
        const double scale = weight_scale(layer->weights + unit, inputs, units);
        put_half(compiler, MIN(128 * scale / in, FULL));
        put_half(compiler, maths_log(MAX(fabsf(layer->biases[unit]), 1e-30)) / LOGARITHM_UNIT);
        for (size_t i = 0; i < inputs; i++)
            put_byte(compiler, layer->weights[i * units + unit] / scale);
    }
    put_ratio(compiler, LOGARITHM_UNIT / UNIT);
    return UNIT;
}

struct value compile_other(struct compiler *compiler, const struct layer *layer) {
    /* Each gives its output's unit. */
    static double (*const WRITERS[LAYER_KIND_COUNT])(const struct writing *) = {
        [LAYER_EMBED] = embed,
        [LAYER_FOREST] = forest,
        [LAYER_MAX_POOL] = pool,
        [LAYER_GLOBAL_MEAN] = mean,
        [LAYER_ADD] = add,
        [LAYER_DILATED] = dilated,
        [LAYER_QUANTILES] = quantiles,
        [LAYER_SPECTRUM] = spectrum,
        [LAYER_PROTOTYPES] = prototypes,
        [LAYER_GATE] = gate,
        [LAYER_DIRECTION] = direction};
    if (!WRITERS[layer->kind]) {
        compiler->refusal = "it has a layer that integers cannot do";
        return (struct value){NOWHERE, .unit = 1};
    }
    struct writing step = {
        compiler, layer, .in = network_source_shape(&compiler->model->network, layer->sources[0])};
    for (int i = 0; i < 2; i++)
        step.sources[i] =
            i < layer->source_count ? source_value(compiler, layer->sources[i]) : step.sources[0];
    step.room = new_room(compiler, shape_size(layer->shape));
    return (struct value){step.room, .unit = WRITERS[layer->kind](&step)};
}
