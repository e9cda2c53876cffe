/* Pictures for tests, written with the formats' own libraries. */
#ifndef SAEP_TESTS_PICTURE_WRITERS_H
#define SAEP_TESTS_PICTURE_WRITERS_H

#include "base/buffer.h"
#include "data/schema.h"

/* Bytes that differ for each seed. The caller frees them. */
uint8_t *noise_pixels(struct shape shape, uint64_t seed);

struct encoding {
    bool progressive; /* for PNG, interlaced */
    bool arithmetic;  /* JPEG: in place of Huffman coding */
    bool deep;        /* PNG: 16 bits */
    bool palette;     /* PNG: one channel that indexes a palette of greys, from white to black */
    int orientation;  /* EXIF's; 0: none */
};

/* Channels are as in data/images/resize.h, but four in a JPEG are Adobe's CMYK. */
struct buffer encode_png(const uint8_t *pixels, struct shape shape, struct encoding encoding);
struct buffer encode_jpeg(const uint8_t *pixels, struct shape shape, struct encoding encoding);

struct buffer encode_webp(const uint8_t *rgba, struct shape shape); /* lossless */

struct tiff_encoding {
    int bits, format, photometric; /* the last two as TIFF numbers them */
    int alpha;                     /* the kind of extra sample; 0: none */
    bool tiled, planar, big_endian;
    int orientation;
};

/* LZW-compressed, from samples[height][width][channels]. Floats have 32 bits. */
struct buffer encode_tiff(const float *samples, struct shape shape, struct tiff_encoding encoding);

struct buffer encode_idx(const uint8_t *bytes, int dimensions, const uint32_t *sides);

/* `header` is NumPy's, without its braces. */
struct buffer encode_npy(const char *header, const void *items, size_t length);

/* Writes a scratch file and frees the contents. */
const char *scratch_buffer(const char *name, struct buffer contents);

#endif
