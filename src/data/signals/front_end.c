#include "data/signals/front_end.h"

#include "base/maths.h"
#include "base/memory.h"

#include <math.h>

enum { FITTED_ROWS = 512, CHUNK_ROWS = 16 };
static const double MEL_CORNER = 700; /* hertz, below which the scale is linear */

void front_end_create(const struct schema *schema, struct front_end *front_end) {
    const int rate = schema->signal.rate;
    front_end->schema = schema;
    front_end->frame = rate ? mel_frame(rate) : 0;
    fourier_cosines(front_end->frame, front_end->cosines);
    for (int i = 0, edge = -1; rate && i < MEL_BANDS + 2; i++) {
        const double hertz =
            MEL_CORNER * (maths_pow(1 + rate / 2.0 / MEL_CORNER, i / (MEL_BANDS + 1.0)) - 1);
        edge = MAX(edge + 1, (int)(hertz * (double)front_end->frame / rate + 0.5));
        front_end->edges[i] = edge;
    }
}

static bool all_missing(const float *samples, size_t channels) {
    for (size_t k = 0; k < channels; k++)
        if (isfinite(samples[k]))
            return false;
    return true;
}

/* A missing sample repeats the one before it, or at the start the first that there is. */
static void standardise(const struct input *input, const float *samples, size_t length,
                        size_t channels, float *out) {
    float held = input->centre;
    for (size_t t = 0; t < length; t++)
        if (isfinite(samples[t * channels])) {
            held = samples[t * channels];
            break;
        }
    for (size_t at = 0; at < length * channels; at += channels) {
        held = isfinite(samples[at]) ? samples[at] : held;
        out[at] = CLAMP((held - input->centre) / input->spread, -MOST_SPREADS, MOST_SPREADS);
    }
}

static void run_plain(const struct schema *schema, const float *samples, float *out) {
    const size_t length = (size_t)schema->signal.length, channels = schema->input_count;
    size_t used = length;
    while (used > 1 && all_missing(samples + (used - 1) * channels, channels))
        used--;
    for (size_t k = 0; k < channels; k++)
        standardise(&schema->inputs[k], samples + k, used, channels, out + k);
    /* Backwards, so that nothing is read after it was written. */
    for (size_t t = length - 1; used < length && t > 0; t--) {
        const size_t low = t * (used - 1) / (length - 1), high = MIN(low + 1, used - 1);
        const float rest = (float)(t * (used - 1) % (length - 1)) / (float)(length - 1);
        for (size_t k = 0; k < channels; k++)
            out[t * channels + k] = out[low * channels + k] +
                                    rest * (out[high * channels + k] - out[low * channels + k]);
    }
}

static float audible(float sample) {
    return isfinite(sample) ? CLAMP(sample, -MOST_SOUND, MOST_SOUND) : 0;
}

/* The frames spread evenly over the sound, which stretches it and keeps its pitch. */
static void run_mel(const struct front_end *front_end, const float *samples, float *out) {
    const struct schema *schema = front_end->schema;
    const size_t frame = front_end->frame, frames = (size_t)schema->signal.frames;
    size_t used = (size_t)schema->signal.length;
    while (used > frame && audible(samples[used - 1]) == 0)
        used--;
    float work[2 * MOST_FRAME];
    for (size_t f = 0; f < frames; f++) {
        const float *start = samples + f * (used - frame) / (frames - 1);
        for (size_t i = 0; i < frame; i++)
            work[i] = audible(start[i]);
        fourier_power(front_end->cosines, frame, work);
        for (const int *edges = front_end->edges; edges < front_end->edges + MEL_BANDS; edges++) {
            float power = MEL_FLOOR;
            for (int bin = edges[0] + 1; bin < edges[2]; bin++)
                power += mel_weight(edges, bin) * work[bin];
            *out++ = ((float)maths_log(power) - schema->inputs->centre) / schema->inputs->spread;
        }
    }
}

void front_end_run(const struct front_end *front_end, const float *samples, float *out) {
    if (front_end->frame)
        run_mel(front_end, samples, out);
    else
        run_plain(front_end->schema, samples, out);
}

struct rows_task {
    struct run *run;
    struct front_end front_end;
    const float *samples;
    size_t rows;
    float *out;
};

static void run_chunk(void *context, size_t chunk) {
    const struct rows_task *task = context;
    const struct schema *schema = task->front_end.schema;
    const size_t end = MIN(task->rows, (chunk + 1) * CHUNK_ROWS);
    for (size_t row = chunk * CHUNK_ROWS; row < end && !run_cancelled(task->run); row++)
        front_end_run(&task->front_end, task->samples + row * schema_samples(schema),
                      task->out + row * shape_size(schema_input_shape(schema)));
}

void front_end_rows(struct run *run, const struct schema *schema, const float *samples, size_t rows,
                    float *out) { // NOLINT: the tasks write to it
    struct rows_task task = {run, .samples = samples, .rows = rows, .out = out};
    front_end_create(schema, &task.front_end);
    run_each(run, (rows + CHUNK_ROWS - 1) / CHUNK_ROWS, run_chunk, &task);
}

struct moments {
    double count, mean, squares;
};

static void moments_add(struct moments *moments, double value) {
    const double gap = value - moments->mean;
    moments->mean += gap / ++moments->count;
    moments->squares += gap * (value - moments->mean);
}

saep_status front_end_fit(struct schema *schema, const float *samples, size_t rows,
                          saep_error *error) {
    const size_t size = shape_size(schema_input_shape(schema)), channels = schema->input_count;
    const size_t count = MIN(rows, FITTED_ROWS);
    OWNED struct moments *moments = NEW(struct moments, channels);
    OWNED float *bands = NEW(float, size);
    if (!moments || !bands)
        return FAIL_MEMORY(error);
    struct front_end front_end;
    front_end_create(schema, &front_end);
    schema->inputs->centre = 0;
    schema->inputs->spread = 1;
    for (size_t i = 0; i < count; i++) {
        const float *values = samples + i * rows / count * schema_samples(schema);
        if (front_end.frame) {
            run_mel(&front_end, values, bands);
            values = bands;
        }
        for (size_t at = 0; at < size; at++)
            if (isfinite(values[at]))
                moments_add(&moments[at % channels], values[at]);
    }
    for (size_t k = 0; k < channels; k++) {
        const float spread = (float)sqrt(moments[k].squares / MAX(moments[k].count, 1));
        schema->inputs[k].centre = (float)moments[k].mean;
        schema->inputs[k].spread = isnormal(spread) ? spread : 1;
    }
    return SAEP_OK;
}

double front_end_work(const struct schema *schema) {
    static const double SAMPLE = 6, FRAME_SAMPLE = 36;
    const struct signal_form *form = &schema->signal;
    return form->rate ? FRAME_SAMPLE * form->frames * (double)mel_frame(form->rate) + form->length
                      : SAMPLE * (double)schema_samples(schema);
}
