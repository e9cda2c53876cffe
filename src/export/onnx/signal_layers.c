#include "base/memory.h"
#include "export/onnx/quantised.h"
#include "export/onnx/signal.h"
#include "net/signal_features.h"

static int reduce(struct onnx_graph *graph, const char *operation, int value, int64_t axis,
                  bool keep) {
    const bool listed = strcmp(operation, "ReduceSum") == 0; /* its axes are an input */
    const int axes = listed ? onnx_list(graph, &axis, 1) : 0;
    if (!listed)
        onnx_set_integers(graph, "axes", &axis, 1);
    onnx_set_integer(graph, "keepdims", keep);
    return listed ? ONNX(graph, operation, value, axes) : ONNX(graph, operation, value);
}

static int gather(struct onnx_graph *graph, int value, int places, int64_t axis) {
    onnx_set_integer(graph, "axis", axis);
    return ONNX(graph, "Gather", value, places);
}

static int slice(struct onnx_graph *graph, int value, int64_t axis, size_t first, size_t count) {
    const int start = onnx_list(graph, (int64_t[]){(int64_t)first}, 1);
    const int end = onnx_list(graph, (int64_t[]){(int64_t)(first + count)}, 1);
    return ONNX(graph, "Slice", value, start, end, onnx_list(graph, &axis, 1));
}

/* lines[0] is the source as [N][channels][time], and lines[1] its changes. */
static void lines_of(struct onnx_network *writer, int source, int lines[2]) {
    struct onnx_graph *graph = writer->graph;
    const struct shape shape = network_source_shape(writer->network, source);
    const int flat = onnx_flat(writer, source);
    const int points = ONNX_RESHAPE(graph, flat, -1, shape.height, (int64_t)signal_channels(shape));
    onnx_set_integers(graph, "perm", (int64_t[]){0, 2, 1}, 3);
    lines[0] = ONNX(graph, "Transpose", points);
    const int next = onnx_by_integer(graph, "Add", onnx_count(graph, shape.height), 1);
    const int later =
        gather(graph, lines[0], onnx_by_integer(graph, "Min", next, shape.height - 1), 2);
    lines[1] = ONNX(graph, "Sub", later, lines[0]);
}

/* Every `step`-th value, as [count] or as [count][1]. */
static int column(struct onnx_graph *graph, const float *values, size_t step, struct onnx_dims dims,
                  float *room) {
    for (size_t i = 0; i < (size_t)dims.sizes[0]; i++)
        room[i] = values[i * step];
    return onnx_floats(graph, room, dims);
}

/* Features with one dilation and one input are a single convolution. Gives [N][count]. */
static int dilated_run(struct onnx_graph *graph, struct shape shape, const int lines[2],
                       const uint32_t *words, const float *biases, size_t count) {
    const size_t channels = signal_channels(shape), length = (size_t)shape.height,
                 size = channels * DILATED_TAPS;
    OWNED float *filters = NEW(float, count *(size + 3));
    if (!filters)
        return 0;
    float *firsts = filters + count * size, *counts = firsts + count, *room = counts + count;
    for (size_t unit = 0; unit < count; unit++) {
        const struct dilated d = dilated_of_word(words[unit]);
        size_t chosen[MOST_MIXED];
        for (size_t i = 0, mixed = dilated_channels(d, channels, chosen); i < mixed * DILATED_TAPS;
             i++)
            filters[unit * size + chosen[i / DILATED_TAPS] * DILATED_TAPS + i % DILATED_TAPS] +=
                dilated_gain(d) * dilated_weight(d, i % DILATED_TAPS);
        firsts[unit] = (float)dilated_stretch(d, length).first;
        counts[unit] = (float)dilated_stretch(d, length).count;
    }
    const struct onnx_dims each = {1, {(int64_t)count}}, upright = {2, {(int64_t)count, 1}};
    const struct dilated d = dilated_of_word(*words);
    const int64_t dilation = (int64_t)dilation_of(d.dilation, length),
                  padding = DILATED_TAPS / 2 * dilation;
    const int weights = onnx_floats(
        graph, filters, (struct onnx_dims){3, {(int64_t)count, (int64_t)channels, DILATED_TAPS}});
    const int offsets = column(graph, biases, 2, each, room);
    onnx_set_integers(graph, "dilations", &dilation, 1);
    onnx_set_integers(graph, "pads", (int64_t[]){padding, padding}, 2);
    const int votes =
        onnx_clip(graph, ONNX(graph, "Conv", lines[d.changes], weights, offsets), -1, 1);
    const int times = onnx_cast(graph, onnx_count(graph, shape.height), ONNX_FLOAT);
    const int since = ONNX(graph, "Sub", times, onnx_floats(graph, firsts, upright));
    const int begun = ONNX(graph, "Greater", since, onnx_float(graph, -1));
    const int inside =
        ONNX(graph, "And", begun, ONNX(graph, "Less", since, onnx_floats(graph, counts, upright)));
    const int sums =
        reduce(graph, "ReduceSum", ONNX(graph, "Mul", votes, onnx_cast(graph, inside, ONNX_FLOAT)),
               2, false);
    /* Min changes no value. It keeps OpenVINO from joining the division to the sum, wrongly. */
    const int most = onnx_floats(graph, counts, each);
    const int means = ONNX(graph, "Div", ONNX(graph, "Min", sums, most), most);
    return ONNX(graph, "Sub", means, column(graph, biases + 1, 2, each, room));
}

bool onnx_dilated(struct onnx_network *writer, const struct layer *layer, struct onnx_forms *out) {
    const size_t units = (size_t)layer->units;
    const uint32_t shared =
        dilated_to_word((struct dilated){.dilation = DILATION_CODES - 1, .changes = 1});
    OWNED int *runs = NEW(int, units);
    size_t count = 0;
    int lines[2];
    lines_of(writer, layer->sources[0], lines);
    for (size_t first = 0, end = 1; runs && first < units; first = end++) {
        while (end < units && !((layer->words[end] ^ layer->words[first]) & shared))
            end++;
        if (!(runs[count++] = dilated_run(
                  writer->graph, network_source_shape(writer->network, layer->sources[0]), lines,
                  layer->words + first, layer->biases + 2 * first, end - first)))
            return false;
    }
    out->flat = runs ? onnx_concatenate(writer->graph, runs, count) : 0;
    return runs;
}

/* A stretch as [N][count], and what was found of it so far. */
struct stretch_nodes {
    int values, mean, sorted;
    size_t count;
};

static struct stretch_nodes cut_stretch(struct onnx_graph *graph, struct shape shape,
                                        const int lines[2], struct quantile q) {
    const struct stretch stretch = stretch_at((size_t)shape.height, q.level, q.place);
    const int line = gather(graph, lines[q.changes],
                            onnx_integer(graph, (int64_t)(q.channel % signal_channels(shape))), 1);
    const int values = slice(graph, line, 1, stretch.first, stretch.count);
    return (struct stretch_nodes){values, reduce(graph, "ReduceMean", values, 1, true), 0,
                                  stretch.count};
}

static int statistic_of(struct onnx_graph *graph, struct stretch_nodes *stretch,
                        struct quantile q) {
    if (q.statistic == STATISTIC_MEAN)
        return stretch->mean;
    if (q.statistic > STATISTIC_MEAN)
        return reduce(graph, "ReduceMean",
                      ONNX(graph, "Abs", ONNX(graph, "Sub", stretch->values, stretch->mean)), 1,
                      true);
    if (!stretch->sorted)
        stretch->sorted = onnx_sort(graph, stretch->values, (int64_t)stretch->count);
    const int octile =
        slice(graph, stretch->sorted, 1, octile_place(q.statistic, stretch->count), 1);
    return q.centred ? ONNX(graph, "Sub", octile, stretch->mean) : octile;
}

bool onnx_quantiles(struct onnx_network *writer, const struct layer *layer,
                    struct onnx_forms *out) {
    struct onnx_graph *graph = writer->graph;
    const size_t units = (size_t)layer->units;
    OWNED int *values = NEW(int, units);
    OWNED float *limits = NEW(float, 2 * units);
    if (!values || !limits)
        return false;
    int lines[2][2] = {{0}};
    for (int i = 0; i < layer->source_count; i++)
        lines_of(writer, layer->sources[i], lines[i]);
    struct stretch_nodes stretch = {0};
    for (size_t unit = 0; unit < units; unit++) {
        const struct quantile q = quantile_of_word(layer->words[unit]);
        const int source = quantile_source(layer, q);
        if (!unit || !quantiles_share_stretch(layer->words[unit], layer->words[unit - 1]))
            stretch =
                cut_stretch(graph, network_source_shape(writer->network, layer->sources[source]),
                            lines[source], q);
        values[unit] = statistic_of(graph, &stretch, q);
        limits[unit] = q.limited ? QUANTILE_LIMIT : INFINITY;
    }
    const struct onnx_dims each = {1, {layer->units}};
    const int all = onnx_concatenate(graph, values, units),
              limit = onnx_floats(graph, limits, each);
    const int centred =
        ONNX(graph, "Sub", all, column(graph, layer->biases, 2, each, limits + units));
    const int scaled =
        ONNX(graph, "Mul", centred, column(graph, layer->biases + 1, 2, each, limits + units));
    out->flat = ONNX(graph, "Max", ONNX(graph, "Min", scaled, limit), ONNX(graph, "Neg", limit));
    return true;
}

bool onnx_spectrum(struct onnx_network *writer, const struct layer *layer, struct onnx_forms *out) {
    struct onnx_graph *graph = writer->graph;
    const size_t length = (size_t)network_source_shape(writer->network, layer->sources[0]).height;
    const size_t frame = spectrum_frame(length), frames = spectrum_frames(length);
    OWNED int64_t *starts = NEW(int64_t, frames);
    if (!starts)
        return false;
    for (size_t f = 0; f < frames; f++)
        starts[f] = (int64_t)spectrum_start(length, f);
    int lines[2];
    lines_of(writer, layer->sources[0], lines);
    const int firsts =
        ONNX_RESHAPE(graph, onnx_list(graph, starts, (int64_t)frames), (int64_t)frames, 1);
    const int places = ONNX(graph, "Add", firsts, onnx_count(graph, (int64_t)frame));
    int power = reduce(graph, "ReduceMean",
                       onnx_power(graph, gather(graph, lines[0], places, 2), frame), 2, false);
    power = ONNX(graph, "Div", power, onnx_float(graph, (float)frame));
    power = ONNX(graph, "Log", ONNX(graph, "Add", power, onnx_float(graph, SPECTRUM_FLOOR)));
    onnx_set_integers(graph, "perm", (int64_t[]){0, 2, 1}, 3);
    out->flat = ONNX(graph, "Flatten", ONNX(graph, "Transpose", power));
    return true;
}

/* [points][units], from points[][inputs][1]. A runtime holds every gap at once, which over a map is
 * many, so the prototypes go in parts. */
static int sum_gaps(struct onnx_graph *graph, const struct layer *layer, int points,
                    int prototypes) {
    enum { GAPS_AT_ONCE = 1 << 22, MOST_PARTS = 256 };
    const size_t units = (size_t)layer->units,
                 gaps = layer->weight_count * shape_size(layer->shape);
    const size_t wanted = MIN(gaps / GAPS_AT_ONCE + 1, MOST_PARTS), size = (units - 1) / wanted + 1;
    int parts[MOST_PARTS];
    size_t count = 0;
    for (size_t first = 0; first < units; first += size) {
        const int own = size < units ? slice(graph, prototypes, 1, first, MIN(size, units - first))
                                     : prototypes;
        const int sizes = ONNX(graph, "Abs", ONNX(graph, "Sub", points, own));
        parts[count++] = reduce(graph, "ReduceSum", sizes, 1, false);
    }
    return onnx_concatenate(graph, parts, count);
}

bool onnx_prototypes(struct onnx_network *writer, const struct layer *layer,
                     struct onnx_forms *out) {
    struct onnx_graph *graph = writer->graph;
    const int64_t inputs = (int64_t)layer->weight_count / layer->units;
    const int flat = onnx_flat(writer, layer->sources[0]),
              upright = ONNX_RESHAPE(graph, flat, -1, inputs, 1);
    const int prototypes =
        onnx_weights(writer, layer->weights, (struct onnx_dims){2, {inputs, layer->units}}, 1);
    int distances = sum_gaps(graph, layer, upright, prototypes);
    distances =
        ONNX(graph, "Add", distances, onnx_float(graph, fabsf(layer->biases[layer->units])));
    const int factors = ONNX(
        graph, "Abs", onnx_floats(graph, layer->biases, (struct onnx_dims){1, {layer->units}}));
    distances = ONNX(graph, "Add", ONNX(graph, "Mul", distances, factors),
                     onnx_float(graph, PROTOTYPE_FLOOR));
    const int least = reduce(graph, "ReduceMin", distances, 1, true);
    int shares = ONNX(graph, "Div", least, distances);
    for (int power = 1; power < PROTOTYPE_POWER; power *= 2)
        shares = ONNX(graph, "Mul", shares, shares);
    const int crowd = ONNX(graph, "Log", reduce(graph, "ReduceSum", shares, 1, true));
    const int part = ONNX(graph, "Div", crowd, onnx_float(graph, PROTOTYPE_POWER));
    const int each = ONNX(graph, "Sub", ONNX(graph, "Log", least), part);
    out->flat = ONNX_RESHAPE(graph, each, -1, (int64_t)shape_size(layer->shape));
    return prototypes != 0;
}

bool onnx_direction(struct onnx_network *writer, const struct layer *layer,
                    struct onnx_forms *out) {
    struct onnx_graph *graph = writer->graph;
    const int flat = onnx_flat(writer, layer->sources[0]),
              points = ONNX_RESHAPE(graph, flat, -1, layer->shape.channels);
    const int square = reduce(graph, "ReduceMean", ONNX(graph, "Mul", points, points), 1, true);
    const int floored = ONNX(graph, "Add", square, onnx_float(graph, DIRECTION_FLOOR));
    const int each = ONNX(graph, "Div", points, ONNX(graph, "Sqrt", floored));
    out->flat = ONNX_RESHAPE(graph, each, -1, (int64_t)shape_size(layer->shape));
    return true;
}
