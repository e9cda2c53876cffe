/* Dense and convolutional layers, with the pools and sums that they can do on the way. */
#include "export/integer/compiler.h"
#include "export/integer/vector_steps.h"
#include "model/subset.h"
#include "net/layer.h"

/* One step's share of a layer: `count` of its inputs, from `first` on. */
struct units {
    const struct layer *layer;
    size_t first, count;
    struct value source, other;
    double gain;                  /* from the layer's outputs to integers, */
    const struct output *outputs; /* times each of these if it is a head, */
    bool constants;               /* which then may add theirs */
    bool rectified;
    const int8_t *finer; /* of its value */
};

static double gain_of(const struct units *units, size_t unit) {
    return ldexp(units->gain, finer_bits(units->finer, unit)) *
           (units->outputs ? units->outputs[unit].gain : 1);
}

static double bias_of(const struct units *units, size_t unit) {
    return (units->first ? 0 : gain_of(units, unit) * units->layer->biases[unit]) +
           (units->constants ? units->outputs[unit].constant : 0);
}

static double scale_of(const struct units *units, size_t unit) {
    const size_t count = (size_t)units->layer->units;
    return weight_scale(units->layer->weights + unit, units->layer->weight_count / count, count);
}

static void put_weight(struct compiler *compiler, const struct units *units, size_t unit,
                       size_t input, double scale) {
    put_byte(compiler,
             units->layer->weights[(units->first + input) * (size_t)units->layer->units + unit] /
                 scale);
}

/* Of one unit or two, as runtime/fixed_weigh.h sums them. Depthwise taps go down, and then across.
 */
static void put_weights(struct compiler *compiler, const struct units *units, size_t unit,
                        size_t together) {
    static const size_t ORDER[] = {0, 2, 1, 3};
    const size_t down =
        units->layer->kind == LAYER_DEPTHWISE ? (size_t)units->layer->window.down.size : 1;
    const size_t fours = together > 1 ? units->count / 4 * 4 : 0;
    double scales[2];
    for (size_t k = 0; k < together; k++)
        scales[k] = copysign(scale_of(units, unit + k), gain_of(units, unit + k));
    for (size_t i = 0; i < 2 * fours; i++)
        put_weight(compiler, units, unit + i / 4 % 2, i / 8 * 4 + ORDER[i % 4], scales[i / 4 % 2]);
    for (size_t i = fours; i < units->count; i++)
        for (size_t k = 0; k < together; k++)
            put_weight(compiler, units, unit + k, i % down * (units->count / down) + i / down,
                       scales[k]);
}

/* The first four words of such a step, and its halves and bytes. */
static void put_units(struct compiler *compiler, const struct units *units) {
    const size_t count = (size_t)units->layer->units;
    double factor = 1;
    for (size_t unit = 0; !compiler->counting && unit < count; unit++)
        factor = MAX(factor, ceil(fabs(bias_of(units, unit)) / FULL));
    PUT_WORDS(compiler, (double)count, (double)units->count, units->rectified ? 0 : -MOST_FIXED,
              factor <= FULL ? factor : NAN);
    if (put_blanks(compiler, (struct mark){0, 2 * count, count * units->count}))
        return;
    for (size_t unit = 0; unit < count; unit++) {
        const double in = ldexp(units->source.unit, -finer_bits(units->source.finer, unit));
        put_ratio(compiler, fabs(gain_of(units, unit)) * scale_of(units, unit) * in);
        put_half(compiler, bias_of(units, unit) / factor);
    }
    const size_t together = units->layer->kind == LAYER_DEPTHWISE ? 1 : 2;
    for (size_t unit = 0; unit < count; unit += together)
        put_weights(compiler, units, unit, MIN(together, count - unit));
}

static void put_sources(struct compiler *compiler, const struct units *units, double unit) {
    put_word(compiler, 256 * units->other.unit / unit);
    put_place(compiler, units->source.room);
    put_place(compiler, units->other.room);
}

static void list_vector_step(struct compiler *compiler, enum code code, struct mark start) {
    const struct vector_step step = {code, start, .end = compiler->program->end};
    if (!compiler->counting)
        buffer_add(&compiler->program->vector_steps, &step, sizeof step);
}

/* Each further source's sums are added to those so far. */
static void put_dense(struct compiler *compiler, struct units units, struct value out) {
    const struct layer *layer = units.layer;
    for (int i = 0; i < layer->source_count; i++) {
        units.source = i ? source_value(compiler, layer->sources[i]) : units.source;
        units.count =
            shape_size(network_source_shape(&compiler->model->network, layer->sources[i]));
        put_step(compiler, CODE_dense, out.room);
        const struct mark start = compiler->program->end;
        put_units(compiler, &units);
        put_sources(compiler, &units, out.unit);
        list_vector_step(compiler, CODE_dense, start);
        units.first += units.count;
        units.other = out;
        units.constants = false;
    }
}

void compile_head(struct compiler *compiler, const struct layer *layer, double share, bool first) {
    if (layer->kind != LAYER_DENSE || layer->activation != ACTIVATION_NONE) {
        compiler->refusal = "a member does not end in a plain dense layer";
        return;
    }
    const struct units units = {layer,
                                .source = source_value(compiler, layer->sources[0]),
                                .other = {first ? NOWHERE : AT_OUTPUT, .unit = 1},
                                .gain = share,
                                .outputs = compiler->outputs,
                                .constants = first};
    put_dense(compiler, units, (struct value){AT_OUTPUT, .unit = 1});
}

static void put_convolution(struct compiler *compiler, struct units units, const struct layer *last,
                            struct value out) {
    const struct layer *layer = units.layer;
    const struct shape in = network_source_shape(&compiler->model->network, layer->sources[0]);
    const int side = last->kind == LAYER_MAX_POOL ? 2 : 1;
    units.count = layer->weight_count / (size_t)layer->units;
    const enum code code = layer->kind == LAYER_DEPTHWISE ? CODE_depthwise : CODE_convolution;
    put_step(compiler, code, out.room);
    const struct mark start = compiler->program->end;
    put_units(compiler, &units);
    if (layer->kind == LAYER_DEPTHWISE) {
        put_place(compiler, units.source.room);
    } else {
        const struct window_axis across = layer->window.across;
        size_t *widest = &compiler->program->convolution_units;
        *widest = MAX(*widest, (size_t)layer->units);
        if (*widest > MOST_INTEGER_UNITS || (across.size > 1 && across.dilation > 1) ||
            across.padding >= across.size)
            compiler->refusal = "a convolution is too wide";
        put_sources(compiler, &units, out.unit);
        put_place(compiler, new_room(compiler, units.count));
        PUT_WORDS(compiler, side, in.channels);
    }
    put_window(compiler, layer, last, units.source.room, out.room);
    list_vector_step(compiler, code, start);
}

/* The next layer, if it alone reads this one, and is a pool or a sum that this step can do. */
static const struct layer *absorbed(const struct compiler *compiler, int index) {
    const struct layer *layer = &compiler->model->network.layers[index], *next = layer + 1;
    if (layer->last_reader != index + 1 || layer->source_count > 1 ||
        layer->activation > ACTIVATION_RELU || layer->kind == LAYER_DEPTHWISE)
        return layer;
    const bool adds = next->kind == LAYER_ADD && next->sources[0] != next->sources[1];
    const bool pools = next->kind == LAYER_MAX_POOL && layer->kind == LAYER_CONVOLUTION &&
                       window_equal(next->window, MAX_POOL_LAYER.usual_window);
    return adds || pools ? next : layer;
}

/* No finer than its sums are, and wide enough for a sigmoid's whole curve. */
static double choose_unit(const struct compiler *compiler, const struct units *units,
                          const struct layer *last) {
    const struct layer *layer = units->layer;
    double unit = layer_unit(compiler, last) * (layer->source_count > 1 ? 4 : 1),
           source = units->source.unit;
    for (int i = 1; i < layer->source_count; i++)
        source = MAX(source, layer->sources[i] == NETWORK_INPUT
                                 ? compiler->input.unit
                                 : compiler->values[layer->sources[i]].unit);
    unit = MAX(unit, layer->activation > ACTIVATION_RELU ? 0x1p-11 : 0);
    const double step =
        source * weight_scale(compiler->counting ? NULL : layer->weights, layer->weight_count, 1);
    while (step > MOST_RATIO * unit || units->other.unit > 64 * unit)
        unit *= 2;
    return unit;
}

int compile_weighted(struct compiler *compiler, int index) {
    const struct layer *layer = &compiler->model->network.layers[index];
    const struct layer *last = absorbed(compiler, index);
    const bool plain = layer->source_count == 1 && layer->activation <= ACTIVATION_RELU;
    struct units units = {layer, .source = source_value(compiler, layer->sources[0]),
                          .other.room = NOWHERE,
                          .rectified = plain && layer->activation == ACTIVATION_RELU};
    if (last->kind == LAYER_ADD)
        units.other = source_value(compiler, last->sources[last->sources[0] == index]);
    struct value out = {new_room(compiler, shape_size(last->shape)),
                        .unit = choose_unit(compiler, &units, last)};
    units.finer = out.finer = choose_finer(compiler, layer, units.source.unit, out.unit);
    units.gain = 1 / out.unit;
    if (layer->kind == LAYER_DENSE)
        put_dense(compiler, units, out);
    else
        put_convolution(compiler, units, last, out);
    if (!plain)
        out = put_activation(compiler, layer, out);
    if (last != layer)
        out = put_activation(compiler, last, out);
    index += last != layer;
    compiler->values[index] = out;
    return index;
}
