/* A few of each class's signals. */
#include "report/axis.h"
#include "report/model_figures.h"

enum { POINTS_DRAWN = 200, CHANNELS_DRAWN = 3 };

static size_t known_length(const struct schema *schema, const float *samples) {
    size_t length = (size_t)schema->signal.length;
    while (length > 1 && isnan(samples[(length - 1) * schema->input_count]))
        length--;
    return length;
}

/* A long signal is drawn through the least and the most of each short stretch. */
static void draw_signal(struct panel *panel, const struct schema *schema, const float *samples,
                        const struct axis axes[2], struct stroke stroke) {
    const size_t length = known_length(schema, samples),
                 step = ((size_t)schema->signal.length + POINTS_DRAWN - 1) / POINTS_DRAWN;
    buffer_text(&panel->body, "<polyline fill=\"none\" points=\"");
    for (size_t first = 0; first < length; first += step) {
        struct range range = RANGE_EMPTY;
        for (size_t t = first; t < MIN(first + step, length); t++)
            range_include(&range, samples[t * schema->input_count]);
        for (int end = 0; range.low <= range.high && end < 1 + (step > 1); end++)
            buffer_print(&panel->body, "%.1f,%.1f ", axis_at(&axes[0], (double)first),
                         axis_at(&axes[1], end ? range.high : range.low));
    }
    buffer_text(&panel->body, "\"");
    draw_stroke_attributes(panel, stroke);
    buffer_text(&panel->body, "/>");
}

void examples_chart(const struct schema *schema, const struct findings *findings,
                    struct chart *chart) {
    const float *samples = loaded_dataset(findings->data)->samples;
    const size_t size = schema_samples(schema), channels = MIN(schema->input_count, CHANNELS_DRAWN);
    struct range values = RANGE_EMPTY;
    for (size_t kind = 0; kind < KINDS_SHOWN; kind++)
        for (size_t i = 0; i < findings->examples[kind].count * size; i++)
            range_include(&values,
                          i % schema->input_count < channels
                              ? samples[findings->examples[kind].rows[i / size] * size + i % size]
                              : NAN);
    buffer_print(&chart->caption, "The first of each kind in the data, up to %d, on one scale.",
                 EXAMPLES_SHOWN);
    for (int kind = 0; kind < KINDS_SHOWN && values.low <= values.high; kind++) {
        const struct example_rows *own = &findings->examples[kind];
        if (!own->count)
            continue;
        struct panel *panel = chart_panel(chart, "%s",
                                          schema->class_count            ? schema->classes[kind]
                                          : schema->task != TASK_ANOMALY ? "Signals"
                                          : kind                         ? "Raise an alarm"
                                                                         : "Raise no alarm");
        for (size_t k = 0; channels > 1 && k < channels; k++)
            draw_mark(panel, draw_legend_entry(panel, schema->inputs[k].name),
                      (struct mark){(int)k + 1, false});
        const struct axis axes[] = {
            axis_fit((struct range){0, schema->signal.length - 1}, 1, PLOT_LEFT, PLOT_RIGHT),
            draw_vertical_axis(panel, values, 1e-9)};
        draw_horizontal_axis(panel, axes, axes[1].from, axes[1].from, "Sample");
        for (size_t i = own->count; i-- > 0;)
            for (size_t k = 0; k < channels; k++)
                draw_signal(panel, schema, samples + own->rows[i] * size + k, axes,
                            (struct stroke){palette((int)(channels > 1 ? k : i) + 1), 1,
                                            i ? 0.35 : 1, false});
    }
}
