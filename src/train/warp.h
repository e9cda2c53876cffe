/* Augmenting a signal, or a sound's spectrogram. */
#ifndef SAEP_TRAIN_WARP_H
#define SAEP_TRAIN_WARP_H

#include "base/random.h"
#include "data/schema.h"

/* Shifts, stretches and bends its time, and changes its gain. At a `strength` of 1 the time moves
 * by about 2.5% and the gain by 5%. A spectrogram is also tilted, and loses some bands and frames.
 */
void warp_signal(struct shape shape, const float *signal, float strength, struct random *random,
                 float *out);

#endif
