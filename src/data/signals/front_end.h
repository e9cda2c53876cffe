/* From a signal's raw samples to what networks read. A signal that is shorter than the model's
 * length ends in missing samples, and is stretched to fill it. */
#ifndef SAEP_DATA_SIGNALS_FRONT_END_H
#define SAEP_DATA_SIGNALS_FRONT_END_H

#include "base/run.h"
#include "data/schema.h"
#include "data/signals/fourier.h"

#define MEL_FLOOR 1e-6F   /* of a band's power: a little above the noise of 16 bits */
#define MOST_SPREADS 1e4F /* from its channel's centre, at which a sample is clamped */
#define MOST_SOUND 1e10F  /* and a sound's, so that its power stays finite */

/* It borrows the schema, and may be used from many threads at once. */
struct front_end {
    const struct schema *schema;
    size_t frame;             /* of sound: the samples that one spectrum takes */
    int edges[MEL_BANDS + 2]; /* band b rises from bin edges[b], and falls from edges[b + 1] */
    float cosines[MOST_FRAME];
};

void front_end_create(const struct schema *schema, struct front_end *front_end);
/* From samples[length][channels] to out[schema_input_shape]. */
void front_end_run(const struct front_end *front_end, const float *samples, float *out);
/* The same for some rows, in parallel. */
void front_end_rows(struct run *run, const struct schema *schema, const float *samples, size_t rows,
                    float *out);
/* Sets each input's centre and spread, so that these rows come out standardised. */
saep_status front_end_fit(struct schema *schema, const float *samples, size_t rows,
                          saep_error *error);
/* One row's work, in the units of net/cost.h's batch.values. */
double front_end_work(const struct schema *schema);

/* The least power of two that holds 25 ms. */
static inline size_t mel_frame(int rate) {
    size_t frame = 128;
    while (frame < MOST_FRAME && 40 * frame < (size_t)rate)
        frame *= 2;
    return frame;
}

/* A triangle's height at a bin from edges[0] to edges[2]. */
static inline float mel_weight(const int *edges, int bin) {
    return bin < edges[1] ? (float)(bin - edges[0]) / (float)(edges[1] - edges[0])
                          : (float)(edges[2] - bin) / (float)(edges[2] - edges[1]);
}

#endif
