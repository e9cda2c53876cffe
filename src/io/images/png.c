#include "io/images/file.h"

#include "base/memory.h"

#include <png.h>

struct png_reader {
    struct decoding *decoding;
    png_structp png;
    png_infop info;
    uint8_t *row;
    saep_status status; /* why libpng was made to jump */
    bool out_of_memory;
};

static void on_error(png_structp png, const char *message) {
    struct png_reader *reader = png_get_error_ptr(png);
    if (reader->status == SAEP_OK)
        reader->status = FAIL(reader->decoding->error, SAEP_BAD_DATA, "broken PNG (%s)", message);
    png_longjmp(png, 1);
}

/* libpng warns only of what leaves the pixels whole. */
static void on_warning(png_structp png, const char *message) {
    (void)png, (void)message;
}

/* libpng tells a lack of memory from a corrupt file only in its messages' words. */
static void *allocate(png_structp png, png_alloc_size_t size) {
    /* Twice the longest row. More is a chunk's claim, which libpng would trust. */
    if (size > (size_t)16 << 20)
        return NULL;
    void *bytes = malloc(size);
    if (!bytes)
        ((struct png_reader *)png_get_mem_ptr(png))->out_of_memory = true;
    return bytes;
}

static void release(png_structp png, void *bytes) {
    (void)png;
    free(bytes);
}

static void read_bytes(png_structp png, png_bytep bytes, size_t length) {
    struct png_reader *reader = png_get_io_ptr(png);
    size_t got = 0;
    reader->status =
        stream_read(reader->decoding->stream, bytes, length, &got, reader->decoding->error);
    if (reader->status != SAEP_OK || got < length)
        png_error(png, "the file ends early");
}

static bool has_colour(const struct png_reader *reader) {
    png_colorp palette = NULL;
    int count = 0;
    const int type = png_get_color_type(reader->png, reader->info);
    if (type != PNG_COLOR_TYPE_PALETTE)
        return type & PNG_COLOR_MASK_COLOR;
    png_get_PLTE(reader->png, reader->info, &palette, &count);
    for (int i = 0; i < count; i++)
        if (palette[i].red != palette[i].green || palette[i].red != palette[i].blue)
            return true;
    return false;
}

static saep_status read_header(struct png_reader *reader) {
    png_structp png = reader->png;
    png_set_read_fn(png, reader, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours have a clearer message */
    /* Text and colour profiles go unused, and may be compressed bombs. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_read_info(png, reader->info);
    if (png_get_bit_depth(png, reader->info) == 16)
        reader->decoding->type = SAMPLE_UINT16;
    png_bytep exif = NULL;
    png_uint_32 exif_length = 0;
#ifdef PNG_eXIf_SUPPORTED
    png_get_eXIf_1(png, reader->info, &exif_length, &exif);
#endif
    return decoding_found(reader->decoding, png_get_image_height(png, reader->info),
                          png_get_image_width(png, reader->info), has_colour(reader),
                          exif_orientation(exif, exif_length));
}

/* An interlaced picture's passes go to the resizer as they come, so none is kept. */
static saep_status read_rows(struct png_reader *reader) {
    struct decoding *decoding = reader->decoding;
    png_structp png = reader->png;
    png_set_expand(png);
    png_read_update_info(png, reader->info);
    const struct shape shape = {(int)png_get_image_height(png, reader->info),
                                (int)png_get_image_width(png, reader->info),
                                png_get_channels(png, reader->info)};
    const bool deep = decoding->type != SAMPLE_BYTE;
    TRY(deep ? decoding_start_samples(decoding, shape) : decoding_start(decoding, shape));
    reader->row = memory_zeroed(png_get_rowbytes(png, reader->info), 1);
    if (!reader->row)
        return FAIL_MEMORY(decoding->error);
    const bool interlaced = png_get_interlace_type(png, reader->info) != PNG_INTERLACE_NONE;
    for (int pass = 0; pass < (interlaced ? PNG_INTERLACE_ADAM7_PASSES : 1); pass++) {
        const int left = interlaced ? PNG_PASS_START_COL(pass) : 0;
        const int top = interlaced ? PNG_PASS_START_ROW(pass) : 0;
        const int across = interlaced ? PNG_PASS_COL_OFFSET(pass) : 1;
        const int down = interlaced ? PNG_PASS_ROW_OFFSET(pass) : 1;
        for (int y = top; left < shape.width && y < shape.height; y += down) {
            if (y % ROWS_PER_CHECK == top)
                TRY(run_check(decoding->run, decoding->error));
            png_read_row(png, reader->row, NULL);
            for (size_t i = 0; deep && i < (size_t)shape.width * shape.channels; i++)
                decoding->samples[i] = (float)(reader->row[2 * i] << 8 | reader->row[2 * i + 1]);
            if (deep)
                decoding_add_samples(decoding, y, left, across);
            else
                resizer_add(&decoding->resizer, y, reader->row, left, across);
        }
    }
    return SAEP_OK;
}

/* Apart from the reader's owner, because a jump leaves this function's own variables undefined. */
static saep_status read_guarded(struct png_reader *reader) {
    if (setjmp(png_jmpbuf(reader->png)))
        return reader->status;
    TRY(read_header(reader));
    return decoding_wants_rows(reader->decoding) ? read_rows(reader) : SAEP_OK;
}

static saep_status decode(struct decoding *decoding) {
    struct png_reader reader = {.decoding = decoding};
    reader.png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &reader, on_error, on_warning,
                                          &reader, allocate, release);
    reader.info = png_create_info_struct(reader.png);
    const saep_status status = reader.info ? read_guarded(&reader) : SAEP_NO_MEMORY;
    const bool out_of_memory = reader.out_of_memory || !reader.info;
    png_destroy_read_struct(&reader.png, &reader.info, NULL);
    free(reader.row);
    return out_of_memory ? FAIL_MEMORY(decoding->error) : status;
}

const struct picture_format png_format = {
    .extensions = ".png",
    .signatures = {SIGNATURE("\x89PNG\r\n\x1a\n")},
    .decode = decode,
};
