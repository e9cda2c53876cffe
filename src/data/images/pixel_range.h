/* Brings pictures of more than 8 bits to bytes. Their type does not say which values are black and
 * white: a 12-bit sensor fills a sixteenth of 16 bits, and floats may hold any unit. */
#ifndef SAEP_DATA_IMAGES_PIXEL_RANGE_H
#define SAEP_DATA_IMAGES_PIXEL_RANGE_H

#include "base/status.h"

enum sample_type { SAMPLE_BYTE, SAMPLE_UINT16, SAMPLE_INTEGER, SAMPLE_REAL };

/* The values that become 0 and 255; both 0: there is none. */
struct pixel_range {
    float black, white;
};

/* The finite values in one picture. Channels are as in data/images/resize.h. */
struct extent {
    enum sample_type type;
    float least, most, most_alpha;
    float lows[2], highs[2]; /* the two outermost distinct values, lone pixels aside */
};

struct extent extent_empty(enum sample_type type);
void extent_add_row(struct extent *extent, const float *row, int width, int channels);

/* The range for these training pictures. False if memory runs out. */
bool pixel_range_choose(const struct extent *extents, size_t count, struct pixel_range *range);

struct pixel_scale {
    struct pixel_range range;
    float opaque;
};

/* How to read one picture for a model of this range. It never depends on other pictures. */
saep_status pixel_scale_find(struct pixel_range range, const struct extent *extent,
                             struct pixel_scale *scale, saep_error *error);

/* Values beyond the range are clipped, and NaN is black. */
void pixel_scale_apply(struct pixel_scale scale, const float *pixels, size_t count, int channels,
                       uint8_t *bytes);

#endif
