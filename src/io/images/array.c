#include "io/images/array.h"

#include "base/machine.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 20, MAX_CHANNELS = 4, MAX_LABEL_BYTES = 1 << 16 };

static saep_status read_npy_header(struct stream *stream, struct picture_array *array,
                                   saep_error *error) {
    return npy_read_header(stream, &array->items, error);
}

/* CIFAR is last, as it has no signature. */
static const struct array_format {
    bool (*recognise)(const unsigned char *head, size_t length);
    saep_status (*read_header)(struct stream *stream, struct picture_array *array,
                               saep_error *error);
} formats[] = {
    {idx_recognise, idx_read_header},
    {npy_recognise, read_npy_header},
    {cifar_recognise, cifar_read_header},
};

static enum array_kind kind_of(const struct npy *items) {
    if (items->dimensions == 1 || (items->dimensions == 2 && items->shape[1] == 1))
        return ARRAY_LABELS;
    const bool pictures = (items->dimensions == 3 || items->dimensions == 4) && !npy_is_text(items);
    return pictures ? ARRAY_PICTURES : ARRAY_OTHER;
}

static saep_status find_shape(struct picture_array *array, saep_error *error) {
    const size_t *sides = array->items.shape;
    const bool three = array->items.dimensions == 3;
    if (three && sides[2] == 3 && MIN(sides[0], sides[1]) > MAX_CHANNELS) {
        array->count = 1; /* one colour picture is likelier than many that are three wide */
        return picture_check_shape(sides[0], sides[1], 3, &array->shape, error);
    }
    array->channels_first = !three && sides[3] > MAX_CHANNELS && sides[1] <= MAX_CHANNELS;
    if (array->channels_first)
        return picture_check_shape(sides[2], sides[3], sides[1], &array->shape, error);
    return picture_check_shape(sides[1], sides[2], three ? 1 : sides[3], &array->shape, error);
}

saep_status array_read_header(struct stream *stream, struct picture_array *array,
                              saep_error *error) {
    *array = (struct picture_array){0};
    const unsigned char *head = NULL;
    size_t length = 0;
    TRY(stream_peek(stream, ARRAY_HEAD_BYTES, &head, &length, error));
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].recognise(head, length)) {
            TRY(formats[i].read_header(stream, array, error));
            array->kind = kind_of(&array->items);
            array->count = array->items.shape[0];
            return array->kind == ARRAY_PICTURES ? find_shape(array, error) : SAEP_OK;
        }
    return SAEP_OK;
}

bool array_recognises(const unsigned char *head, size_t length) {
    struct npy items;
    size_t start;
    if (npy_recognise(head, length)) /* it may be a table */
        return npy_parse_header(head, length, &items, &start, NULL) == SAEP_OK &&
               kind_of(&items) == ARRAY_PICTURES;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].recognise(head, length))
            return true;
    return false;
}

static saep_status ends_early(size_t count, size_t claimed, const char *what, saep_error *error) {
    return FAIL(error, SAEP_BAD_DATA,
                "the file ends after %zu of the %zu %s that its header promises; fetch or write it "
                "again",
                count, claimed, what);
}

/* Some records as the file has them, and then as bytes with channels last. */
struct chunk {
    const struct picture_array *array;
    size_t record_bytes, room, count;
    size_t done; /* records before these */
    struct buffer records;
    uint8_t *pixels; /* NULL where the records are that already */
    float *samples;  /* one picture, where the items are not bytes */
};

static const unsigned char *chunk_bytes(const struct chunk *chunk) {
    return (const unsigned char *)chunk->records.bytes;
}

static void chunk_free(struct chunk *chunk) {
    buffer_free(&chunk->records);
    free(chunk->pixels);
    free(chunk->samples);
}

enum sample_type array_sample_type(const struct picture_array *array) {
    const struct npy *items = &array->items;
    if (items->type == 'u' && items->item_size <= 2)
        return items->item_size == 1 ? SAMPLE_BYTE : SAMPLE_UINT16;
    return items->type == 'f' || items->type == 'b' ? SAMPLE_REAL : SAMPLE_INTEGER;
}

/* Bytes from one picture, row, column or channel to the next. */
struct strides {
    size_t picture, row, column, channel;
};

static struct strides find_strides(const struct chunk *chunk) {
    const struct picture_array *array = chunk->array;
    const size_t height = (size_t)array->shape.height;
    const size_t width = (size_t)array->shape.width;
    const size_t channels = (size_t)array->shape.channels;
    const size_t item = array->items.item_size;
    const size_t all = item * chunk->count;
    if (array->items.fortran_order && array->channels_first)
        return (struct strides){item, all * channels, all * channels * height, all};
    if (array->items.fortran_order)
        return (struct strides){item, all, all * height, all * height * width};
    if (array->channels_first)
        return (struct strides){chunk->record_bytes, item * width, item, item * width * height};
    return (struct strides){chunk->record_bytes, item * channels * width, item * channels, item};
}

/* Puts a picture's channels last: into `samples`, where there are any, and else into `pixels`. */
static struct extent gather_picture(const struct chunk *chunk, size_t index) {
    const struct shape shape = chunk->array->shape;
    const struct strides step = find_strides(chunk);
    const unsigned char *first =
        chunk_bytes(chunk) + index * step.picture + chunk->array->label_bytes;
    struct extent extent = extent_empty(array_sample_type(chunk->array));
    uint8_t *pixel = chunk->pixels + index * shape_size(shape);
    float *sample = chunk->samples;
    for (int y = 0; y < shape.height; y++) {
        const float *row = sample;
        for (int x = 0; x < shape.width; x++)
            for (int c = 0; c < shape.channels; c++) {
                const unsigned char *item =
                    first + y * step.row + x * step.column + c * step.channel;
                if (sample)
                    *sample++ = (float)npy_number(&chunk->array->items, item);
                else
                    *pixel++ = *item;
            }
        if (row)
            extent_add_row(&extent, row, shape.width, shape.channels);
    }
    return extent;
}

static saep_status convert_picture(const struct chunk *chunk, size_t index,
                                   struct pixel_range range, saep_error *error) {
    const struct shape shape = chunk->array->shape;
    const struct extent extent = gather_picture(chunk, index);
    if (!chunk->samples)
        return SAEP_OK;
    struct pixel_scale scale;
    const saep_status status = pixel_scale_find(range, &extent, &scale, error);
    if (status == SAEP_OK)
        pixel_scale_apply(scale, chunk->samples, (size_t)shape.height * shape.width, shape.channels,
                          chunk->pixels + index * shape_size(shape));
    else
        error_prefix(error, "picture %zu", chunk->done + index + 1);
    return status;
}

static saep_status add_cifar_label(const struct chunk *chunk, size_t index,
                                   struct label_list *labels, saep_error *error) {
    const size_t label_bytes = chunk->array->label_bytes;
    const int label = chunk_bytes(chunk)[index * chunk->record_bytes + label_bytes - 1];
    if (label >= (label_bytes == 1 ? 10 : 100))
        return FAIL(error, SAEP_BAD_DATA, "picture %zu has the label %d, which CIFAR lacks",
                    chunk->done + index + 1, label);
    char text[4];
    const int length = snprintf(text, sizeof text, "%d", label);
    return label_list_add(labels, text, (size_t)length) ? SAEP_OK : FAIL_MEMORY(error);
}

/* From the first chunk, which no later one outgrows. */
static saep_status prepare_conversion(struct chunk *chunk, saep_error *error) {
    const struct picture_array *array = chunk->array;
    const bool bytes = array_sample_type(array) == SAMPLE_BYTE;
    if (bytes && !array->channels_first && !array->items.fortran_order)
        return SAEP_OK;
    chunk->pixels = memory_zeroed(chunk->count, shape_size(array->shape));
    chunk->samples = bytes ? NULL : NEW(float, shape_size(array->shape));
    return chunk->pixels && (bytes || chunk->samples) ? SAEP_OK : FAIL_MEMORY(error);
}

static saep_status chunk_read(struct chunk *chunk, struct stream *stream, saep_error *error) {
    const struct picture_array *array = chunk->array;
    chunk->done += chunk->count;
    const size_t wanted =
        array->label_bytes ? chunk->room : MIN(chunk->room, array->count - chunk->done);
    size_t got = 0;
    chunk->records.length = 0;
    TRY(stream_read_more(stream, &chunk->records, wanted * chunk->record_bytes, &got, error));
    chunk->count = got / chunk->record_bytes;
    if (!array->label_bytes && chunk->count < wanted)
        return ends_early(chunk->done + chunk->count, array->count, "pictures", error);
    if (got % chunk->record_bytes != 0)
        return FAIL(error, SAEP_BAD_DATA, "the CIFAR batch ends within picture %zu; fetch it again",
                    chunk->done + chunk->count + 1);
    return chunk->done == 0 && chunk->count > 0 ? prepare_conversion(chunk, error) : SAEP_OK;
}

static saep_status chunk_plan(struct chunk *chunk, saep_error *error) {
    const struct picture_array *array = chunk->array;
    const size_t length = shape_size(array->shape);
    chunk->record_bytes = array->label_bytes + length * array->items.item_size;
    /* In Fortran's order each picture is spread over the whole file. */
    chunk->room = array->items.fortran_order ? array->count : 1 + CHUNK_BYTES / chunk->record_bytes;
    const double bytes = (double)chunk->room * (double)(chunk->record_bytes + length) +
                         (double)(length * sizeof(float));
    if (bytes > (double)machine_memory() / 2)
        return FAIL(error, SAEP_OVER_LIMIT,
                    "reading this array takes %.0f MB at once, past the memory limit; save smaller "
                    "pictures, as uint8 in C order",
                    bytes / 1e6);
    return SAEP_OK;
}

/* The pixels grow with what is really read, never by the header's claim. */
static saep_status read_chunks(struct run *run, struct stream *stream, struct chunk *chunk,
                               struct pictures *pictures, struct label_list *labels,
                               saep_error *error) {
    const size_t length = shape_size(pictures->shape);
    for (size_t capacity = 0;;) {
        TRY(run_check(run, error));
        TRY(chunk_read(chunk, stream, error));
        for (size_t i = 0; chunk->pixels && i < chunk->count; i++) {
            TRY(convert_picture(chunk, i, pictures->range, error));
            if (chunk->array->label_bytes)
                TRY(add_cifar_label(chunk, i, labels, error));
        }
        if (chunk->count == 0)
            return stream_check_end(stream, pictures->count, "pictures", error);
        const size_t count = pictures->count + chunk->count;
        if (count > capacity)
            TRY(pictures_check_memory(count + count / 2, pictures->shape, error));
        if (!memory_reserve(&pictures->pixels, &capacity, count, length))
            return FAIL_MEMORY(error);
        TRY(pictures_resize(run, chunk->pixels ? chunk->pixels : chunk_bytes(chunk), chunk->count,
                            chunk->array->shape, pictures->pixels + pictures->count * length,
                            pictures->shape, error));
        pictures->count = count;
        run_advance(run, chunk->count);
    }
}

saep_status array_read_pictures(struct run *run, struct stream *stream,
                                const struct picture_array *array, struct pictures *pictures,
                                struct label_list *labels, saep_error *error) {
    struct chunk chunk = {.array = array};
    saep_status status = pictures_check_memory(array->count, pictures->shape, error);
    if (status != SAEP_OK)
        error_prefix(error, "by its header");
    else
        status = chunk_plan(&chunk, error);
    if (status == SAEP_OK)
        status = read_chunks(run, stream, &chunk, pictures, labels, error);
    chunk_free(&chunk);
    return status;
}

static saep_status measure_chunks(struct run *run, struct stream *stream, struct chunk *chunk,
                                  struct extent **extents, saep_error *error) {
    TRY(chunk_plan(chunk, error));
    for (size_t capacity = 0; chunk->done + chunk->count < chunk->array->count;) {
        TRY(run_check(run, error));
        TRY(chunk_read(chunk, stream, error));
        if (!memory_reserve(extents, &capacity, chunk->done + chunk->count, sizeof **extents))
            return FAIL_MEMORY(error);
        for (size_t i = 0; i < chunk->count; i++)
            (*extents)[chunk->done + i] = gather_picture(chunk, i);
    }
    return SAEP_OK;
}

saep_status array_choose_range(struct run *run, struct stream *stream,
                               const struct picture_array *array, struct pixel_range *range,
                               saep_error *error) {
    struct chunk chunk = {.array = array};
    struct extent *extents = NULL;
    saep_status status = measure_chunks(run, stream, &chunk, &extents, error);
    if (status == SAEP_OK && !pixel_range_choose(extents, array->count, range))
        status = FAIL_MEMORY(error);
    chunk_free(&chunk);
    free(extents);
    return status;
}

static saep_status read_label(struct stream *stream, const struct picture_array *array,
                              struct label_list *labels, struct buffer *text, saep_error *error) {
    const struct npy *items = &array->items;
    unsigned char item[MAX_LABEL_BYTES];
    size_t got = 0;
    TRY(stream_read(stream, item, items->item_size, &got, error));
    if (got < items->item_size)
        return ends_early(labels->count, array->count, "labels", error);
    text->length = 0;
    buffer_text(text, "");
    if (npy_is_text(items))
        npy_text(items, item, text);
    else if (items->type == 'u' && items->item_size == 1) /* far quicker than as a real */
        buffer_print(text, "%d", item[0]);
    else
        buffer_print(text, "%.*g", items->type == 'f' && items->item_size < 8 ? 9 : 17,
                     npy_number(items, item));
    return !text->failed && label_list_add(labels, text->bytes, text->length) ? SAEP_OK
                                                                              : FAIL_MEMORY(error);
}

saep_status array_read_labels(struct stream *stream, const struct picture_array *array,
                              struct label_list *labels, saep_error *error) {
    if (array->items.item_size > MAX_LABEL_BYTES)
        return FAIL(error, SAEP_OVER_LIMIT, "a label is past the limit of %d bytes",
                    MAX_LABEL_BYTES);
    struct buffer text = {0};
    saep_status status = SAEP_OK;
    for (size_t i = 0; i < array->count && status == SAEP_OK; i++)
        status = read_label(stream, array, labels, &text, error);
    buffer_free(&text);
    return status == SAEP_OK ? stream_check_end(stream, array->count, "labels", error) : status;
}
