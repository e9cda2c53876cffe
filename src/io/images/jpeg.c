#include "io/images/file.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>
/* Not before jpeglib.h: the messages' numbers depend on the version that it defines. */
#include <jerror.h>

enum {
    INPUT_BYTES = 8192,
    MAX_SCANS = 100,  /* encoders write about ten, and each costs a pass over the picture */
    OVERSAMPLING = 2, /* libjpeg's reduction is a box filter, so ours has the last word */
};

struct jpeg_reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_source_mgr source;
    struct jpeg_progress_mgr progress;
    struct decoding *decoding;
    jmp_buf escape;
    saep_status status; /* why libjpeg was left */
    bool ended;
    int orientation;
    JOCTET input[INPUT_BYTES];
};

static void leave_unless_ok(struct jpeg_reader *reader, saep_status status) {
    reader->status = status;
    if (status != SAEP_OK)
        longjmp(reader->escape, 1);
}

static void on_error(j_common_ptr jpeg) {
    struct jpeg_reader *reader = jpeg->client_data;
    saep_error *error = reader->decoding->error;
    char message[JMSG_LENGTH_MAX] = "the file ends early";
    if (!reader->ended && jpeg->err->msg_code != JERR_INPUT_EOF)
        jpeg->err->format_message(jpeg, message);
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
        leave_unless_ok(reader, FAIL_MEMORY(error));
    if (jpeg->err->msg_code == JERR_IMAGE_TOO_BIG)
        leave_unless_ok(reader, decoding_found(reader->decoding, reader->jpeg.image_height,
                                               reader->jpeg.image_width, false, 1));
    leave_unless_ok(reader, FAIL(error, SAEP_BAD_DATA, "broken JPEG (%s)", message));
}

/* After these warnings libjpeg would go on with made-up pixels. Cameras earn the others daily. */
static void on_message(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    bool made_up =
        code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC;
#ifdef D_ARITH_CODING_SUPPORTED
    made_up |= code == JWRN_ARITH_BAD_CODE;
#endif
    if (level < 0 && made_up)
        on_error(jpeg);
}

static void on_progress(j_common_ptr jpeg) {
    struct jpeg_reader *reader = jpeg->client_data;
    saep_error *error = reader->decoding->error;
    if (reader->jpeg.input_scan_number > MAX_SCANS)
        leave_unless_ok(reader,
                        FAIL(error, SAEP_BAD_DATA, "broken JPEG (over %d scans)", MAX_SCANS));
    if (reader->progress.pass_counter % ROWS_PER_CHECK == 0)
        leave_unless_ok(reader, run_check(reader->decoding->run, error));
}

static void do_nothing(j_decompress_ptr jpeg) {
    (void)jpeg;
}

/* A file that lacks only its closing marker is whole, so one is supplied, once. Arithmetic
 * coding is the exception: there libjpeg takes an early marker for zeros, without a warning. */
static boolean fill_input(j_decompress_ptr jpeg) {
    struct jpeg_reader *reader = jpeg->client_data;
    size_t got = 0;
    leave_unless_ok(reader, stream_read(reader->decoding->stream, reader->input, INPUT_BYTES, &got,
                                        reader->decoding->error));
    if (got == 0 && (reader->ended || jpeg->arith_code))
        ERREXIT(jpeg, JERR_INPUT_EOF);
    if (got == 0) {
        reader->ended = true;
        reader->input[got++] = 0xff;
        reader->input[got++] = JPEG_EOI;
    }
    reader->source.next_input_byte = reader->input;
    reader->source.bytes_in_buffer = got;
    return TRUE;
}

/* Passes over `length` bytes, copying them unless `copy` is NULL. */
static void take_input(j_decompress_ptr jpeg, JOCTET *copy, size_t length) {
    for (size_t done = 0; done < length;) {
        if (jpeg->src->bytes_in_buffer == 0)
            fill_input(jpeg);
        const size_t step = MIN(length - done, jpeg->src->bytes_in_buffer);
        if (copy)
            memcpy(copy + done, jpeg->src->next_input_byte, step);
        jpeg->src->next_input_byte += step;
        jpeg->src->bytes_in_buffer -= step;
        done += step;
    }
}

static void skip_input(j_decompress_ptr jpeg, long length) {
    take_input(jpeg, NULL, (size_t)MAX(length, 0));
}

/* Not jpeg_save_markers, which would keep however many such markers a file has. */
static boolean read_exif(j_decompress_ptr jpeg) {
    static const char signature[] = "Exif\0";
    struct jpeg_reader *reader = jpeg->client_data;
    JOCTET start[4096]; /* the orientation is among the first entries */
    take_input(jpeg, start, 2);
    const size_t length = (size_t)MAX((start[0] << 8 | start[1]) - 2, 0);
    const size_t kept = MIN(length, sizeof start);
    take_input(jpeg, start, kept);
    take_input(jpeg, NULL, length - kept);
    if (!reader->orientation && kept > sizeof signature &&
        memcmp(start, signature, sizeof signature) == 0)
        reader->orientation = exif_orientation(start + sizeof signature, kept - sizeof signature);
    return TRUE;
}

static saep_status read_header(struct jpeg_reader *reader) {
    j_decompress_ptr jpeg = &reader->jpeg;
    jpeg_create_decompress(jpeg);
    reader->source = (struct jpeg_source_mgr){.init_source = do_nothing,
                                              .fill_input_buffer = fill_input,
                                              .skip_input_data = skip_input,
                                              .resync_to_restart = jpeg_resync_to_restart,
                                              .term_source = do_nothing};
    reader->progress = (struct jpeg_progress_mgr){.progress_monitor = on_progress};
    jpeg->src = &reader->source;
    jpeg->progress = &reader->progress;
    jpeg_set_marker_processor(jpeg, JPEG_APP0 + 1, read_exif);
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->num_components == 2 || jpeg->num_components > 4)
        ERREXIT(jpeg, JERR_BAD_J_COLORSPACE);
    return decoding_found(reader->decoding, jpeg->image_height, jpeg->image_width,
                          jpeg->num_components > 1, MAX(reader->orientation, 1));
}

/* At any scale, libjpeg holds all of a progressive picture's coefficients. */
static saep_status check_memory(j_decompress_ptr jpeg, const struct decoding *decoding) {
    double samples = 0;
    for (int c = 0; c < jpeg->num_components; c++)
        samples +=
            (double)jpeg->comp_info[c].downsampled_height * jpeg->comp_info[c].downsampled_width;
    return jpeg_has_multiple_scans(jpeg) ? decoding_check_memory(decoding, samples * sizeof(JCOEF))
                                         : SAEP_OK;
}

/* In place. Adobe's files, which are nearly all, store the inks inverted. */
static void inks_to_rgb(JSAMPLE *row, int width, bool inverted) {
    const int flip = inverted ? 0 : 255;
    for (int x = 0; x < width; x++) {
        const int white = row[4 * x + 3] ^ flip;
        for (int c = 0; c < 3; c++)
            row[3 * x + c] = (JSAMPLE)(((row[4 * x + c] ^ flip) * white + 127) / 255);
    }
}

static saep_status read_rows(struct jpeg_reader *reader) {
    struct decoding *decoding = reader->decoding;
    j_decompress_ptr jpeg = &reader->jpeg;
    TRY(check_memory(jpeg, decoding));
    const int reduction = MIN(decoding->found.height / decoding->to.height,
                              decoding->found.width / decoding->to.width) /
                          OVERSAMPLING;
    jpeg->scale_num = 1;
    jpeg->scale_denom = reduction >= 8 ? 8 : reduction >= 4 ? 4 : reduction >= 2 ? 2 : 1;
    jpeg->dct_method = JDCT_ISLOW; /* the one that gives the same bytes with and without SIMD */
    jpeg_start_decompress(jpeg);
    if (reader->ended && jpeg->coef_bits && jpeg->coef_bits[0][DCTSIZE2 - 1] != 0)
        ERREXIT(jpeg, JERR_INPUT_EOF); /* cut between two scans */
    const struct shape shape = {(int)jpeg->output_height, (int)jpeg->output_width,
                                decoding->found.channels};
    TRY(decoding_start(decoding, shape));
    JSAMPARRAY rows = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE,
                                              jpeg->output_width * jpeg->output_components, 1);
    for (int y = 0; y < shape.height; y++) {
        jpeg_read_scanlines(jpeg, rows, 1);
        if (jpeg->output_components == 4)
            inks_to_rgb(rows[0], shape.width, jpeg->saw_Adobe_marker);
        resizer_add(&decoding->resizer, y, rows[0], 0, 1);
    }
    return SAEP_OK;
}

/* Apart from the reader's owner, because a jump leaves this function's own variables undefined. */
static saep_status read_guarded(struct jpeg_reader *reader) {
    if (setjmp(reader->escape))
        return reader->status;
    TRY(read_header(reader));
    return reader->decoding->pixels ? read_rows(reader) : SAEP_OK;
}

static saep_status decode(struct decoding *decoding) {
    struct jpeg_reader reader = {.decoding = decoding};
    reader.jpeg.err = jpeg_std_error(&reader.errors);
    reader.jpeg.client_data = &reader;
    reader.errors.error_exit = on_error;
    reader.errors.emit_message = on_message;
    const saep_status status = read_guarded(&reader);
    jpeg_destroy_decompress(&reader.jpeg);
    return status;
}

const struct picture_format jpeg_format = {
    .extensions = ".jpg .jpeg .jfif",
    .signatures = {SIGNATURE("\xff\xd8\xff")},
    .decode = decode,
};
