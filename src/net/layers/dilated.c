/* Fixed dilated kernels with pooled results: see signal_features.h. */
#include "net/layer.h"
#include "net/layers/feature_units.h"
#include "net/signal_features.h"

#include <string.h>

/* In the units of batch.values, for a sample and for a feature. */
static const double SAMPLE_WORK = 0.75, MIXING_WORK = 2.4, FEATURE_WORK = 45;

struct stretch dilated_stretch(struct dilated d, size_t length) {
    const size_t padding = DILATED_TAPS / 2 * dilation_of(d.dilation, length);
    if (d.part == 1 && length > 2 * padding)
        return (struct stretch){padding, length - 2 * padding};
    return d.part < 2   ? (struct stretch){0, length}
           : d.part < 5 ? stretch_at(length, 1, d.part - 2)
                        : stretch_at(length, 2, d.part - 5);
}

size_t dilated_channels(struct dilated d, size_t channels, size_t chosen[MOST_MIXED]) {
    static const uint8_t COUNTS[] = {1, 1, 2, 4};
    const size_t count = MIN(COUNTS[d.mix & 3], channels);
    uint32_t state = d.mix;
    for (size_t i = 0; i < count; i++) {
        state = (state ^ state >> 15) * 0x2c1b3c6dU + 0x297a2d39U;
        chosen[i] = (state >> 16) % channels;
    }
    return count;
}

/* After the result come the mixed channels, with zeros on both sides. */
void dilating_run(struct dilating *state, struct dilated d) {
    const size_t length = (size_t)state->shape.height, channels = signal_channels(state->shape);
    float *mixed = state->work + length + length / 2 + DILATED_TAPS / 2;
    const bool mixes =
        !state->started || d.mix != state->last.mix || d.changes != state->last.changes;
    if (!state->started)
        memset(state->work, 0, dilating_floats(state->shape) * sizeof(float));
    if (mixes) {
        size_t chosen[MOST_MIXED] = {0};
        const size_t count = dilated_channels(d, channels, chosen);
        for (size_t t = 0; t < length; t++)
            mixed[t] = state->signal[t * channels + *chosen];
        for (size_t i = 1; i < count; i++)
            for (size_t t = 0; t < length; t++)
                mixed[t] += state->signal[t * channels + chosen[i]];
        for (size_t t = 0; d.changes && t < length; t++)
            mixed[t] = t + 1 < length ? mixed[t + 1] - mixed[t] : 0;
    }
    if (mixes || d.taps != state->last.taps || d.dilation != state->last.dilation) {
        const size_t dilation = dilation_of(d.dilation, length);
        float weights[DILATED_TAPS];
        for (size_t tap = 0; tap < DILATED_TAPS; tap++)
            weights[tap] = dilated_weight(d, tap);
        state->kernels->signal->dilate(mixed - DILATED_TAPS / 2 * dilation, dilation, weights,
                                       state->work, length);
    }
    state->started = true;
    state->last = d;
}

/* As if no two features shared a convolution, which after pruning is nearly so. */
static void cost(const struct network *network, const struct layer *layer, struct cost *cost) {
    const struct shape in = network_source_shape(network, layer->sources[0]);
    const double samples = (double)layer->units * in.height;
    cost->products += (DILATED_TAPS + 1) * samples;
    cost->batch.values += FEATURE_WORK * layer->units +
                          (SAMPLE_WORK + (signal_channels(in) > 1) * MIXING_WORK) * samples;
}

static struct needs needs(const struct pass *pass) {
    return (struct needs){.scratch = dilating_floats(pass_source_shape(pass, 0))};
}

static void forward(const struct pass *pass) {
    const struct layer *layer = pass->layer;
    const struct shape in = pass_source_shape(pass, 0);
    float *out = pass->output;
    for (size_t row = 0; row < pass->rows; row++) {
        struct dilating state = {pass->kernels, in, pass_input(pass, 0) + row * shape_size(in),
                                 .work = pass->scratch};
        for (size_t unit = 0; unit < (size_t)layer->units; unit++) {
            const struct dilated d = dilated_of_word(layer->words[unit]);
            const struct stretch part = dilated_stretch(d, (size_t)in.height);
            if (!unit || layer->words[unit] >> 8 != layer->words[unit - 1] >> 8)
                dilating_run(&state, d);
            const float sum = pass->kernels->signal->clamped_sum(
                state.work + part.first, part.count, dilated_gain(d), layer->biases[2 * unit]);
            *out++ = sum / (float)part.count - layer->biases[2 * unit + 1];
        }
    }
}

const struct layer_type DILATED_LAYER = {
    "dilated", 'k', 1, 1, measure_feature_units, cost, forward, .coded = true, .needs = needs};
