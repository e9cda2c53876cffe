/* A set of pictures in files that each hold many, with their labels. */
#include "base/memory.h"
#include "io/images/reading.h"

#include <string.h>

enum { MAX_NAMES_BYTES = 1 << 14, CIFAR_BATCH = 10000 };

struct array_reading {
    struct picture_reading *reading;
    struct shape shape;
    const struct finding *names_finding; /* of the file that names CIFAR's classes */
    struct buffer names;
};

static saep_status read_names(struct stream *stream, struct buffer *names, saep_error *error) {
    const unsigned char *bytes = NULL;
    size_t length = 0;
    TRY(stream_peek(stream, MAX_NAMES_BYTES, &bytes, &length, error));
    buffer_add(names, bytes, length);
    return buffer_status(names, error);
}

static saep_status read_file(void *context, struct collected *file, struct stream *stream,
                             saep_error *error) {
    struct array_reading *work = context;
    struct finding *finding = file->note;
    if (!stream)
        return error->status;
    if (finding == work->names_finding)
        return read_names(stream, &work->names, error);
    struct array_file *array = finding->array;
    const enum array_kind kind = array->header.kind;
    TRY(array_read_header(stream, &array->header, error));
    if (array->header.kind != kind)
        return FAIL(error, SAEP_BAD_DATA, "the file changed while it was read");
    if (kind == ARRAY_LABELS)
        return array_read_labels(stream, &array->header, &array->labels, error);
    array->pictures.shape = work->shape;
    array->pictures.range = work->reading->range;
    return array_read_pictures(work->reading->collection.run, stream, &array->header,
                               &array->pictures, &array->labels, error);
}

static saep_status measure_file(void *context, struct collected *file, struct stream *stream,
                                saep_error *error) {
    (void)file;
    struct picture_reading *reading = context;
    struct picture_array header;
    if (!stream)
        return error->status;
    TRY(array_read_header(stream, &header, error));
    if (header.kind != ARRAY_PICTURES)
        return FAIL(error, SAEP_BAD_DATA, "the file changed while it was read");
    return array_choose_range(reading->collection.run, stream, &header, &reading->range, error);
}

/* A part has at most one array that is not bytes. */
static saep_status choose_range(struct picture_reading *reading, saep_error *error) {
    struct collection *collection = &reading->collection;
    for (size_t i = 0; reading_chooses_range(reading) && i < collection->count; i++) {
        const struct finding *finding = finding_of(collection, i);
        collection->files[i].wanted = finding->content == CONTENT_ARRAY &&
                                      finding->part == reading->main_part &&
                                      array_sample_type(&finding->array->header) != SAMPLE_BYTE;
    }
    collection->visitor = measure_file;
    return collection_visit(collection, error);
}

/* A batch given alone has the same classes as its folder. */
static saep_status read_names_beside(const char *path, const char *name, struct buffer *names,
                                     saep_error *error) {
    struct buffer beside = {0};
    buffer_print(&beside, "%.*s%s", (int)(base_name(path) - path), path, name);
    struct stream *stream = NULL;
    saep_status status = buffer_status(&beside, error);
    if (status == SAEP_OK)
        status = stream_open(beside.bytes, &stream, error);
    if (status == SAEP_OK)
        status = read_names(stream, names, error);
    stream_close(stream);
    buffer_free(&beside);
    return status == SAEP_BAD_FILE ? SAEP_OK : status;
}

static saep_status want_names(struct array_reading *work, const char *name, saep_error *error) {
    const struct collection *collection = &work->reading->collection;
    if (collection->kind == COLLECTION_FILE)
        return read_names_beside(collection->path, name, &work->names, error);
    for (size_t i = 0; i < collection->count && !work->names_finding; i++)
        if (strcmp(base_name(collection->files[i].name), name) == 0) {
            work->names_finding = finding_of(collection, i);
            finding_of(collection, i)->part = PART_TRAIN; /* not among the files left out */
            collection->files[i].wanted = true;
        }
    return SAEP_OK;
}

/* Adds a label, by its line among the names where it has one. */
static bool add_label(struct label_list *labels, const char *label, const char *names) {
    for (long line = names ? strtol(label, NULL, 10) : 0; names && line > 0; line--) {
        names = strchr(names, '\n');
        names = names ? names + 1 : NULL;
    }
    const size_t length = names ? strcspn(names, "\r\n") : 0;
    return length ? label_list_add(labels, names, length)
                  : label_list_add(labels, label, strlen(label));
}

/* Frees each piece as it goes, so that the pictures are never in memory twice. */
static bool take_pixels(struct pictures *pictures, struct pictures *piece) {
    const size_t length = shape_size(piece->shape);
    if (piece->count == 0)
        return true;
    uint8_t **grown = pictures->pixels ? &pictures->pixels : &piece->pixels;
    uint8_t *pixels = realloc(*grown, (pictures->count + piece->count) * length);
    if (!pixels)
        return false;
    *grown = NULL;
    if (piece->pixels)
        memcpy(pixels + pictures->count * length, piece->pixels, piece->count * length);
    pictures->pixels = pixels;
    pictures->shape = piece->shape;
    pictures->count += piece->count;
    pictures_free(piece);
    return true;
}

static saep_status check_count(const struct collection *collection, const char *name, size_t labels,
                               size_t pictures, saep_error *error) {
    if (labels == pictures)
        return SAEP_OK;
    return FAIL(error, SAEP_BAD_DATA,
                "%s: %s has %zu labels for %zu pictures; use files that belong together",
                collection->path, name, labels, pictures);
}

static saep_status join_part(const struct array_reading *work, enum part part,
                             struct label_list *labels, saep_error *error) {
    const struct collection *collection = &work->reading->collection;
    struct pictures *pictures = reading_pictures(work->reading, part);
    const char *labels_name = NULL;
    for (size_t i = 0; i < collection->count; i++) {
        struct array_file *array = finding_of(collection, i)->array;
        if (!array || finding_of(collection, i)->part != part)
            continue;
        if (!take_pixels(pictures, &array->pictures))
            return FAIL_MEMORY(error);
        if (array->header.kind == ARRAY_LABELS || array->header.label_bytes)
            labels_name = collection->files[i].name;
        for (size_t row = 0; row < array->labels.count; row++)
            if (!add_label(labels, words_text(&array->labels.texts, array->labels.labels[row]),
                           array->header.label_bytes ? work->names.bytes : NULL))
                return FAIL_MEMORY(error);
    }
    if (!labels_name)
        return SAEP_OK;
    TRY(check_count(collection, labels_name, labels->count, pictures->count, error));
    return label_list_give(labels, pictures, error);
}

/* By the headers alone, so that a wrong file is not read to its end first. */
static saep_status check_claims(const struct collection *collection, const size_t *counts,
                                saep_error *error) {
    for (size_t i = 0; i < collection->count; i++) {
        const struct finding *finding = finding_of(collection, i);
        if (collection->files[i].wanted && finding->content == CONTENT_LABELS)
            TRY(check_count(collection, collection->files[i].name, finding->array->header.count,
                            counts[finding->part], error));
    }
    return SAEP_OK;
}

saep_status read_picture_arrays(struct picture_reading *reading, saep_error *error) {
    struct collection *collection = &reading->collection;
    struct array_reading work = {.reading = reading};
    const char *names_file = NULL;
    size_t counts[PART_TEST + 1] = {0};
    TRY(choose_range(reading, error));
    for (size_t i = 0; i < collection->count; i++) {
        const struct finding *finding = finding_of(collection, i);
        collection->files[i].wanted = finding->array && reading_pictures(reading, finding->part);
        if (!collection->files[i].wanted || finding->content != CONTENT_ARRAY)
            continue;
        const struct picture_array *header = &finding->array->header;
        counts[finding->part] += header->label_bytes ? CIFAR_BATCH : header->count;
        names_file = header->label_bytes ? cifar_names_file(header) : names_file;
        if (finding->part == reading->main_part)
            reading->typical = header->shape;
    }
    TRY(check_claims(collection, counts, error));
    work.shape = picture_working_shape(&reading->request->sizing, reading->typical,
                                       counts[reading->main_part]);
    saep_status status = names_file ? want_names(&work, names_file, error) : SAEP_OK;
    run_stage(collection->run, "reading pictures", 0.3, 1, counts[PART_TRAIN] + counts[PART_TEST]);
    collection->visitor = read_file;
    collection->context = &work;
    if (status == SAEP_OK)
        status = collection_visit(collection, error);
    collection->context = reading;
    for (enum part part = reading->main_part; part <= PART_TEST && status == SAEP_OK; part++) {
        struct label_list labels = {0};
        status = join_part(&work, part, &labels, error);
        label_list_free(&labels);
    }
    buffer_free(&work.names);
    return status;
}
