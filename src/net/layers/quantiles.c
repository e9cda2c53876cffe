/* Statistics of stretches of a signal or of its spectrum: see signal_features.h. */
#include "net/layer.h"
#include "net/layers/feature_units.h"
#include "net/signal_features.h"

#include <math.h>

/* In the units of batch.values, for a sample and for a feature. */
static const double SAMPLE_WORK = 6, FEATURE_WORK = 60;

/* Shell's, with gaps that shrink by 2.3. */
static void sort(float *values, size_t count) {
    for (size_t gap = count; gap > 1;) {
        gap = MAX(1, gap * 3 / 7);
        for (size_t i = gap; i < count; i++) {
            const float value = values[i];
            size_t at = i;
            for (; at >= gap && values[at - gap] > value; at -= gap)
                values[at] = values[at - gap];
            values[at] = value;
        }
    }
}

/* A stretch's samples. */
struct gathered {
    float *values;
    size_t count;
    float mean;
    bool sorted;
};

static struct gathered gather(const struct pass *pass, size_t row, struct quantile q) {
    const int source = quantile_source(pass->layer, q);
    const struct shape in = pass_source_shape(pass, source);
    const size_t length = (size_t)in.height, channels = signal_channels(in);
    const float *signal = pass_input(pass, source) + row * shape_size(in) + q.channel % channels;
    const struct stretch stretch = stretch_at(length, q.level, q.place);
    float sum = 0;
    for (size_t i = 0, t = stretch.first; i < stretch.count; i++, t++)
        sum += pass->scratch[i] =
            q.changes ? signal[MIN(t + 1, length - 1) * channels] - signal[t * channels]
                      : signal[t * channels];
    return (struct gathered){pass->scratch, stretch.count, sum / (float)stretch.count, false};
}

static float statistic_of(struct gathered *stretch, struct quantile q) {
    if (q.statistic == STATISTIC_MEAN)
        return stretch->mean;
    if (q.statistic > STATISTIC_MEAN) {
        float sum = 0;
        for (size_t i = 0; i < stretch->count; i++)
            sum += fabsf(stretch->values[i] - stretch->mean);
        return sum / (float)stretch->count;
    }
    if (!stretch->sorted)
        sort(stretch->values, stretch->count);
    stretch->sorted = true;
    return stretch->values[octile_place(q.statistic, stretch->count)] -
           (q.centred ? stretch->mean : 0);
}

/* Stretches are a tenth of the signal on average. */
static void cost(const struct network *network, const struct layer *layer, struct cost *cost) {
    const double samples =
        (double)layer->units * network_source_shape(network, layer->sources[0]).height;
    cost->products += samples;
    cost->batch.values += SAMPLE_WORK * samples + FEATURE_WORK * layer->units;
}

static struct needs needs(const struct pass *pass) {
    const int last = pass->layer->source_count - 1;
    return (struct needs){.scratch = (size_t)MAX(pass_source_shape(pass, 0).height,
                                                 pass_source_shape(pass, last).height)};
}

static void forward(const struct pass *pass) {
    const struct layer *layer = pass->layer;
    float *out = pass->output;
    struct gathered stretch = {0};
    for (size_t row = 0; row < pass->rows; row++)
        for (size_t unit = 0; unit < (size_t)layer->units; unit++) {
            const struct quantile q = quantile_of_word(layer->words[unit]);
            if (!unit || !quantiles_share_stretch(layer->words[unit], layer->words[unit - 1]))
                stretch = gather(pass, row, q);
            const float value =
                (statistic_of(&stretch, q) - layer->biases[2 * unit]) * layer->biases[2 * unit + 1];
            *out++ = q.limited ? CLAMP(value, -QUANTILE_LIMIT, QUANTILE_LIMIT) : value;
        }
}

const struct layer_type QUANTILES_LAYER = {
    "quantiles", 'q', 1, 2, measure_feature_units, cost, forward, .coded = true, .needs = needs};
