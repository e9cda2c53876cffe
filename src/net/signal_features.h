/* The layers that turn a signal into features by fixed rules. A word says what each feature is, and
 * any word is valid. A signal's time is its height; its width and channels are all channels. */
#ifndef SAEP_NET_SIGNAL_FEATURES_H
#define SAEP_NET_SIGNAL_FEATURES_H

#include "kernels/kernels.h"
#include "net/network.h"

static inline size_t signal_channels(struct shape shape) {
    return (size_t)shape.width * (size_t)shape.channels;
}

struct stretch {
    size_t first, count;
};

/* Of the 2^(level + 1) - 1 stretches that are a 2^level-th as long, and overlap by half. */
static inline struct stretch stretch_at(size_t length, uint32_t level, uint32_t place) {
    const size_t count = MAX(1, length >> level), last = ((size_t)2 << level) - 2;
    return (struct stretch){last ? MIN(place, last) * (length - count) / last : 0, count};
}

/* ---- dilated: the mean of clamp(gain * convolution + offset, -1, 1), less a centre. It is
 * MiniRocket's share of positive values with a soft edge, so that rounding cannot flip a count. The
 * biases are each feature's offset and centre. ---- */

enum { MOST_MIXED = 4, DILATION_CODES = 64, DILATED_PARTS = 12, GAIN_CODES = 13 };

struct dilated {
    uint32_t gain;     /* 4 bits: its logarithm to base 2, plus 1 */
    uint32_t part;     /* 4: of the time; all, what no padding reaches, 3 halves or 7 quarters */
    uint32_t taps;     /* 9: those that weigh 2 and not -1; with none, the middle one is alone */
    uint32_t mix;      /* 8: seeds the choice of channels */
    uint32_t dilation; /* 6 */
    uint32_t changes;  /* 1: it reads the differences of neighbouring samples */
};

static inline uint32_t dilated_to_word(struct dilated d) {
    return d.gain | d.part << 4 | d.taps << 8 | d.mix << 17 | d.dilation << 25 | d.changes << 31;
}

static inline struct dilated dilated_of_word(uint32_t word) {
    return (struct dilated){word & 15,        word >> 4 & 15,  word >> 8 & 511,
                            word >> 17 & 255, word >> 25 & 63, word >> 31};
}

static inline float dilated_gain(struct dilated d) {
    return (float)(1 << d.gain) / 2;
}

static inline float dilated_weight(struct dilated d, size_t tap) {
    return !d.taps ? (float)(tap == DILATED_TAPS / 2) : d.taps >> tap & 1 ? 2 : -1;
}

/* Codes are eighths of an octave from 8 on. The taps never span more than the signal. */
static inline size_t dilation_of(uint32_t code, size_t length) {
    const size_t dilation = code < 8 ? code : (size_t)(8 + code % 8) << (code / 8 - 1);
    return MAX(1, MIN(dilation, (length - 1) / 8));
}

struct stretch dilated_stretch(struct dilated d, size_t length);
/* Fills in the channels whose sum it reads, and gives their number. */
size_t dilated_channels(struct dilated d, size_t channels, size_t chosen[MOST_MIXED]);

/* Convolves one signal, again and again; it repeats only the work that a word changes. */
struct dilating {
    const struct kernels *kernels;
    struct shape shape;
    const float *signal;
    float *work; /* dilating_floats of them. It begins with the latest result. */
    bool started;
    struct dilated last;
};

static inline size_t dilating_floats(struct shape shape) {
    return 3 * (size_t)shape.height + DILATED_TAPS;
}

void dilating_run(struct dilating *state, struct dilated d);

/* ---- quantiles: (a stretch's statistic - centre) * scale, as in QUANT (Dempster et al. 2024). The
 * biases are each feature's centre and scale. ---- */

enum { LAST_OCTILE = 8, STATISTIC_MEAN, STATISTIC_DEVIATION /* the mean absolute one */ };
enum { MOST_LEVEL = 7 };
#define QUANTILE_LIMIT 3.0F

struct quantile {
    uint32_t statistic;    /* 4 bits: an octile, or one of those two */
    uint32_t centred;      /* 1: the stretch's mean is subtracted */
    uint32_t limited;      /* 1: the result is clamped to QUANTILE_LIMIT */
    uint32_t place, level; /* 8 after a spare one, and 3: see stretch_at */
    uint32_t channel;      /* 12 */
    uint32_t changes;      /* 1 */
    uint32_t second;       /* 1: it reads the second source */
};

static inline uint32_t quantile_to_word(struct quantile q) {
    return q.statistic | q.centred << 4 | q.limited << 5 | q.place << 7 | q.level << 15 |
           q.channel << 18 | q.changes << 30 | q.second << 31;
}

static inline struct quantile quantile_of_word(uint32_t word) {
    return (struct quantile){word & 15,      word >> 4 & 1,     word >> 5 & 1,  word >> 7 & 255,
                             word >> 15 & 7, word >> 18 & 4095, word >> 30 & 1, word >> 31};
}

static inline bool quantiles_share_stretch(uint32_t word, uint32_t other) {
    return word >> 7 == other >> 7;
}

static inline int quantile_source(const struct layer *layer, struct quantile q) {
    return q.second && layer->source_count > 1;
}

static inline size_t octile_place(uint32_t octile, size_t count) {
    return (octile * (count - 1) + LAST_OCTILE / 2) / LAST_OCTILE;
}

/* ---- spectrum: the logarithm of each channel's mean power over frames (Welch's method) ---- */

#define SPECTRUM_FLOOR 1e-4F

static inline size_t spectrum_frame(size_t length) {
    size_t frame = 4;
    while (frame < 256 && 2 * frame <= length)
        frame *= 2;
    return frame;
}

/* They overlap by about half, and spread evenly. */
static inline size_t spectrum_frames(size_t length) {
    return (2 * length - 1) / spectrum_frame(length);
}

static inline size_t spectrum_start(size_t length, size_t index) {
    return index * (length - spectrum_frame(length)) / MAX(1, spectrum_frames(length) - 1);
}

#endif
