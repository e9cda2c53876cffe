#include "export/onnx/signal.h"

#include "base/memory.h"
#include "data/signals/front_end.h"

/* The two matrices are looked up in one turn of cosines, which a runtime folds when it loads. */
int onnx_power(struct onnx_graph *graph, int frames, size_t size) {
    float cosines[MOST_FRAME];
    fourier_cosines(size, cosines);
    const int64_t length = (int64_t)size;
    const int table = onnx_floats(graph, cosines, (struct onnx_dims){1, {length}});
    const int half = onnx_float(graph, 0.5F);
    frames = ONNX(graph, "Mul", frames, ONNX(graph, "Sub", half, ONNX(graph, "Mul", half, table)));
    const int times = ONNX_RESHAPE(graph, onnx_count(graph, length), length, 1);
    const int turns = ONNX(graph, "Mul", times, onnx_count(graph, length / 2 + 1));
    int squares[2];
    for (int64_t i = 0; i < 2; i++) {
        const int places = onnx_by_integer(
            graph, "Mod", onnx_by_integer(graph, "Add", turns, i * length / 4), length);
        const int part = ONNX(graph, "MatMul", frames, ONNX(graph, "Gather", table, places));
        squares[i] = ONNX(graph, "Mul", part, part);
    }
    return ONNX(graph, "Add", squares[0], squares[1]);
}

/* [N][1] or [N][1][1]: the last time at which `known` holds in any channel, or 0. */
static int last_known(struct onnx_graph *graph, int known, int64_t length) {
    const int times =
        ONNX_RESHAPE(graph, onnx_cast(graph, onnx_count(graph, length), ONNX_FLOAT), length, 1);
    const int marked = ONNX(graph, "Where", known, times, onnx_float(graph, 0));
    onnx_set_integers(graph, "axes", (int64_t[]){1, 2}, 2);
    return onnx_cast(graph, ONNX(graph, "ReduceMax", marked), ONNX_INT64);
}

/* Each pass carries values twice as far in one direction. */
static int fill_gaps(struct onnx_graph *graph, int values, int64_t length, int64_t direction) {
    for (int64_t reach = 1; reach < length; reach *= 2) {
        int places = onnx_by_integer(graph, "Sub", onnx_count(graph, length), direction * reach);
        places =
            onnx_by_integer(graph, "Min", onnx_by_integer(graph, "Max", places, 0), length - 1);
        const int missing = ONNX(graph, "IsNaN", values);
        onnx_set_integer(graph, "axis", 1);
        values = ONNX(graph, "Where", missing, ONNX(graph, "Gather", values, places), values);
    }
    return values;
}

static int at_times(struct onnx_graph *graph, int values, int times) {
    const int places = ONNX(graph, "Expand", times, ONNX(graph, "Shape", values));
    onnx_set_integer(graph, "axis", 1);
    return ONNX(graph, "GatherElements", values, places);
}

static int stretch(struct onnx_graph *graph, int values, int last, int64_t length) {
    const int places =
        ONNX(graph, "Mul", last, ONNX_RESHAPE(graph, onnx_count(graph, length), length, 1));
    const int low = onnx_by_integer(graph, "Div", places, length - 1);
    const int high = ONNX(graph, "Min", onnx_by_integer(graph, "Add", low, 1), last);
    const int over =
        onnx_cast(graph, onnx_by_integer(graph, "Mod", places, length - 1), ONNX_FLOAT);
    const int rest = ONNX(graph, "Div", over, onnx_float(graph, (float)(length - 1)));
    const int from = at_times(graph, values, low);
    const int rise = ONNX(graph, "Sub", at_times(graph, values, high), from);
    return ONNX(graph, "Add", from, ONNX(graph, "Mul", rest, rise));
}

static int standardise(struct onnx_graph *graph, const struct schema *schema, int values,
                       float *room) {
    const struct onnx_dims each = {1, {(int64_t)schema->input_count}};
    for (size_t k = 0; k < schema->input_count; k++)
        room[k] = schema->inputs[k].centre;
    values = ONNX(graph, "Sub", values, onnx_floats(graph, room, each));
    for (size_t k = 0; k < schema->input_count; k++)
        room[k] = schema->inputs[k].spread;
    return ONNX(graph, "Div", values, onnx_floats(graph, room, each));
}

static int plain_front_end(struct onnx_graph *graph, const struct schema *schema, int samples,
                           float *room) {
    const int64_t length = schema->signal.length;
    const int missing = onnx_is_missing(graph, samples);
    int values = ONNX(graph, "Where", missing, onnx_float(graph, NAN), samples);
    values = standardise(graph, schema,
                         fill_gaps(graph, fill_gaps(graph, values, length, 1), length, -1), room);
    values = ONNX(graph, "Where", ONNX(graph, "IsNaN", values), onnx_float(graph, 0), values);
    values = onnx_clip(graph, values, -MOST_SPREADS, MOST_SPREADS);
    return stretch(graph, values, last_known(graph, ONNX(graph, "Not", missing), length), length);
}

static int mel_front_end(struct onnx_graph *graph, const struct schema *schema, int samples,
                         float *room) {
    struct front_end front_end;
    front_end_create(schema, &front_end);
    const int64_t frame = (int64_t)front_end.frame, frames = schema->signal.frames,
                  bins = frame / 2 + 1;
    const int zero = onnx_float(graph, 0);
    const int sound =
        onnx_clip(graph, ONNX(graph, "Where", onnx_is_missing(graph, samples), zero, samples),
                  -MOST_SOUND, MOST_SOUND);
    const int last = last_known(graph, ONNX(graph, "Not", ONNX(graph, "Equal", sound, zero)),
                                schema->signal.length);
    const int span =
        onnx_by_integer(graph, "Max", onnx_by_integer(graph, "Sub", last, frame - 1), 0);
    int starts =
        ONNX(graph, "Mul", span, ONNX_RESHAPE(graph, onnx_count(graph, frames), frames, 1));
    starts = onnx_by_integer(graph, "Div", starts, frames - 1);
    const int places = ONNX(graph, "Flatten", ONNX(graph, "Add", starts, onnx_count(graph, frame)));
    const int flat = ONNX(graph, "Flatten", sound);
    onnx_set_integer(graph, "axis", 1);
    const int cut = ONNX(graph, "GatherElements", flat, places);
    const int power =
        onnx_power(graph, ONNX_RESHAPE(graph, cut, -1, frames, frame), front_end.frame);
    for (int band = 0; band < MEL_BANDS; band++)
        for (int bin = front_end.edges[band] + 1; bin < front_end.edges[band + 2]; bin++)
            room[bin * MEL_BANDS + band] = mel_weight(front_end.edges + band, bin);
    const int bands = ONNX(graph, "MatMul", power,
                           onnx_floats(graph, room, (struct onnx_dims){2, {bins, MEL_BANDS}}));
    return standardise(graph, schema,
                       ONNX(graph, "Log", ONNX(graph, "Add", bands, onnx_float(graph, MEL_FLOOR))),
                       room);
}

bool onnx_signal_input(struct onnx_network *writer, const struct schema *schema) {
    struct onnx_graph *graph = writer->graph;
    const int samples = onnx_port(
        graph, false, writer->model->portable ? ONNX_FEATURES : "samples", ONNX_FLOAT,
        (struct onnx_dims){3, {ONNX_ROWS, schema->signal.length, (int64_t)schema->input_count}});
    OWNED float *room = NEW(float, MAX(schema->input_count, (size_t)MOST_FRAME * MEL_BANDS));
    if (!room)
        return false;
    const int values =
        (schema->signal.rate ? mel_front_end : plain_front_end)(graph, schema, samples, room);
    writer->forms[NETWORK_INPUT].flat = ONNX(graph, "Flatten", values);
    return true;
}
