#include "export/onnx/ranges.h"

static int by_float(struct onnx_graph *graph, const char *operation, int value, float operand) {
    return ONNX(graph, operation, value, onnx_float(graph, operand));
}

static int term_value(struct onnx_graph *graph, const struct range_term *term, int slots,
                      int positions) {
    float rises[MOST_TERM_VALUES] = {0};
    for (int k = 0; k + 1 < term->count; k++)
        rises[k] = term->values[k + 1] - term->values[k];
    const struct onnx_dims dims = {1, {term->count}};
    const int position = onnx_columns(graph, positions, (int64_t[]){term->feature}, 1);
    const int missing = by_float(graph, "Greater", position, (float)slots - 1.5F);
    const int known = by_float(graph, "Mul", position, range_term_step(term->count, slots));
    const int place =
        ONNX(graph, "Where", missing, onnx_float(graph, (float)term->count - 1), known);
    const int whole = ONNX(graph, "Floor", place), index = onnx_cast(graph, whole, ONNX_INT64);
    const int rise = ONNX(graph, "Gather", onnx_floats(graph, rises, dims), index);
    const int start = ONNX(graph, "Gather", onnx_floats(graph, term->values, dims), index);
    return ONNX(graph, "Add", start, ONNX(graph, "Mul", rise, ONNX(graph, "Sub", place, whole)));
}

void onnx_range(struct onnx_graph *graph, const struct model *model, int target, int positions,
                int value, int ends[2]) {
    const struct range_model *range = &model->ranges[target];
    double bounds[2];
    range_bounds(range, model->coverage, bounds);
    int terms = onnx_float(graph, 0);
    for (const struct range_term *term = range->terms; term < range->terms + range->term_count;
         term++)
        terms =
            ONNX(graph, "Add", terms,
                 term_value(graph, term, model->features.items[term->feature].slots, positions));
    for (int end = 0; end < 2; end++) {
        const float *side = range->sides[bounds[end] > 0], *knots = range->knots;
        int sum = by_float(graph, "Add", terms, side[0]);
        for (int i = 1; i < range->knot_count; i++) {
            const int part = by_float(graph, "Div", by_float(graph, "Sub", value, knots[i - 1]),
                                      knots[i] - knots[i - 1]);
            sum = ONNX(graph, "Add", sum,
                       by_float(graph, "Mul", onnx_clip(graph, part, 0, 1), side[i] - side[i - 1]));
        }
        const int spread = ONNX(graph, "Exp", by_float(graph, "Mul", sum, RANGE_STEP));
        ends[end] = onnx_clip(
            graph, ONNX(graph, "Add", value, by_float(graph, "Mul", spread, (float)bounds[end])),
            model_limit(model, target, false), model_limit(model, target, true));
    }
}
