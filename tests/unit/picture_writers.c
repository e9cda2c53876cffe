#include "picture_writers.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/random.h"
#include "scratch.h"

#include <stdio.h>
#include <string.h>
#include <tiffio.h>
#include <unistd.h>
#include <webp/encode.h>

uint8_t *noise_pixels(struct shape shape, uint64_t seed) {
    uint8_t *pixels = memory_zeroed(shape_size(shape), 1);
    for (size_t i = 0; i < shape_size(shape); i++)
        pixels[i] = (uint8_t)hash_mix(seed, i);
    return pixels;
}

struct buffer encode_idx(const uint8_t *bytes, int dimensions, const uint32_t *sides) {
    struct buffer file = {0};
    buffer_add(&file, (uint8_t[]){0, 0, 8, (uint8_t)dimensions}, 4);
    size_t length = 1;
    for (int i = 0; i < dimensions; i++) {
        for (int shift = 24; shift >= 0; shift -= 8)
            buffer_add(&file, &(uint8_t){(uint8_t)(sides[i] >> shift)}, 1);
        length *= sides[i];
    }
    buffer_add(&file, bytes, bytes ? length : 0);
    return file;
}

struct buffer encode_npy(const char *header, const void *items, size_t length) {
    struct buffer file = {0};
    buffer_add(&file, "\x93NUMPY\1\0\166\0", 10);
    buffer_print(&file, "{%-115s}\n", header);
    buffer_add(&file, items, length);
    return file;
}

const char *scratch_buffer(const char *name, struct buffer contents) {
    const char *path = scratch_file(name, contents.bytes, contents.length);
    buffer_free(&contents);
    return path;
}

struct buffer encode_webp(const uint8_t *rgba, struct shape shape) {
    uint8_t *bytes = NULL;
    const size_t length =
        WebPEncodeLosslessRGBA(rgba, shape.width, shape.height, shape.width * 4, &bytes);
    struct buffer file = {0};
    buffer_add(&file, bytes, length);
    WebPFree(bytes);
    return file;
}

static void put_sample(uint8_t *row, size_t index, float value, struct tiff_encoding encoding) {
    const int32_t whole = encoding.format == SAMPLEFORMAT_IEEEFP ? 0 : (int32_t)value;
    const size_t bits = (size_t)encoding.bits;
    if (encoding.format == SAMPLEFORMAT_IEEEFP)
        memcpy(row + 4 * index, &value, 4);
    else if (bits % 8 == 0) /* on a little-endian machine */
        memcpy(row + index * bits / 8, &whole, bits / 8);
    for (size_t bit = 0, at = index * bits; bits % 8 && bit < bits; bit++, at++)
        row[at / 8] |= (whole >> (bits - 1 - bit) & 1) << (7 - at % 8);
}

enum { BLOCK_SIDE = 16 };

static void write_block(TIFF *tiff, const float *samples, struct shape shape,
                        struct tiff_encoding encoding, struct shape at) {
    const int width = encoding.tiled ? BLOCK_SIDE : shape.width;
    const int channels = encoding.planar ? 1 : shape.channels;
    const int rows = MIN(BLOCK_SIDE, shape.height - at.height);
    const tmsize_t row_bytes = (width * channels * encoding.bits + 7) / 8;
    uint8_t *block = memory_zeroed(BLOCK_SIDE, (size_t)row_bytes);
    for (int y = 0; y < rows; y++)
        for (int i = 0; i < MIN(width, shape.width - at.width) * channels; i++) {
            const int pixel = (at.height + y) * shape.width + at.width + i / channels;
            put_sample(block + y * row_bytes, (size_t)i,
                       samples[pixel * shape.channels + at.channels + i % channels], encoding);
        }
    if (encoding.tiled)
        TIFFWriteTile(tiff, block, at.width, at.height, 0, at.channels);
    else
        TIFFWriteEncodedStrip(tiff, TIFFComputeStrip(tiff, at.height, at.channels), block,
                              rows * row_bytes);
    free(block);
}

struct buffer encode_tiff(const float *samples, struct shape shape, struct tiff_encoding encoding) {
    const char *path = scratch_path("encoding.tif");
    TIFF *tiff = TIFFOpen(path, encoding.big_endian ? "wb" : "wl");
    const int fields[][2] = {
        {TIFFTAG_IMAGELENGTH, shape.height},
        {TIFFTAG_IMAGEWIDTH, shape.width},
        {TIFFTAG_SAMPLESPERPIXEL, shape.channels},
        {TIFFTAG_BITSPERSAMPLE, encoding.bits},
        {TIFFTAG_SAMPLEFORMAT, encoding.format},
        {TIFFTAG_PHOTOMETRIC, encoding.photometric},
        {TIFFTAG_PLANARCONFIG, encoding.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
        {TIFFTAG_ORIENTATION, MAX(encoding.orientation, 1)},
        {TIFFTAG_COMPRESSION, COMPRESSION_LZW},
        {encoding.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, BLOCK_SIDE},
        {TIFFTAG_TILEWIDTH, BLOCK_SIDE}};
    for (size_t i = 0; i < COUNT_OF(fields) - !encoding.tiled; i++)
        TIFFSetField(tiff, fields[i][0], fields[i][1]);
    if (encoding.alpha)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, (uint16_t[]){encoding.alpha});
    for (int plane = 0; plane < (encoding.planar ? shape.channels : 1); plane++)
        for (int y = 0; y < shape.height; y += BLOCK_SIDE)
            for (int x = 0; x < (encoding.tiled ? shape.width : 1); x += BLOCK_SIDE)
                write_block(tiff, samples, shape, encoding, (struct shape){y, x, plane});
    TIFFClose(tiff);
    struct buffer file = {0};
    file_read(path, &file, NULL);
    unlink(path);
    return file;
}

#include <jpeglib.h>
#include <png.h>

enum { EXIF_SIGNATURE = 6, EXIF_BYTES = 32 };

static void write_exif(unsigned char exif[EXIF_BYTES], int orientation) {
    memcpy(exif, "Exif\0\0MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\0\0\0\0\0\0", EXIF_BYTES);
    exif[25] = (unsigned char)orientation;
}

static void add_png_bytes(png_structp png, png_bytep bytes, size_t length) {
    buffer_add(png_get_io_ptr(png), bytes, length);
}

struct buffer encode_png(const uint8_t *pixels, struct shape shape, struct encoding encoding) {
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGBA};
    struct buffer file = {0};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, add_png_bytes, NULL);
    png_set_IHDR(png, info, (png_uint_32)shape.width, (png_uint_32)shape.height,
                 encoding.deep ? 16 : 8,
                 encoding.palette ? PNG_COLOR_TYPE_PALETTE : types[shape.channels - 1],
                 encoding.progressive, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_color palette[256];
    for (int i = 0; i < 256; i++)
        palette[255 - i] = (png_color){(png_byte)i, (png_byte)i, (png_byte)i};
    if (encoding.palette)
        png_set_PLTE(png, info, palette, 256);
    unsigned char exif[EXIF_BYTES];
    write_exif(exif, encoding.orientation);
    if (encoding.orientation)
        png_set_eXIf_1(png, info, EXIF_BYTES - EXIF_SIGNATURE, exif + EXIF_SIGNATURE);
    png_write_info(png, info);
    const size_t length = (size_t)shape.width * shape.channels;
    uint8_t *row = memory_zeroed(length, 2);
    for (int pass = png_set_interlace_handling(png); pass > 0; pass--)
        for (int y = 0; y < shape.height; y++) {
            for (size_t i = 0; i < length << encoding.deep; i++)
                row[i] = pixels[y * length + (i >> encoding.deep)];
            png_write_row(png, row);
        }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    free(row);
    return file;
}

struct buffer encode_jpeg(const uint8_t *pixels, struct shape shape, struct encoding encoding) {
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    unsigned char *bytes = NULL;
    unsigned long length = 0;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &bytes, &length);
    jpeg.image_height = (JDIMENSION)shape.height;
    jpeg.image_width = (JDIMENSION)shape.width;
    jpeg.input_components = shape.channels;
    jpeg.in_color_space = shape.channels == 1   ? JCS_GRAYSCALE
                          : shape.channels == 3 ? JCS_RGB
                                                : JCS_CMYK;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, 100, TRUE);
    jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
    jpeg.arith_code = encoding.arithmetic;
    if (encoding.progressive)
        jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    unsigned char exif[EXIF_BYTES];
    write_exif(exif, encoding.orientation);
    if (encoding.orientation)
        jpeg_write_marker(&jpeg, JPEG_APP0 + 1, exif, EXIF_BYTES);
    for (int y = 0; y < shape.height; y++)
        jpeg_write_scanlines(&jpeg,
                             &(JSAMPROW){(JSAMPROW)pixels + y * shape.width * shape.channels}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    struct buffer file = {0};
    buffer_add(&file, bytes, length);
    free(bytes);
    return file;
}
