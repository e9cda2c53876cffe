/* The first pass reads only headers, which settle the working shape. Pictures of more than 8 bits
 * are then measured. The last pass resizes each picture straight into its row. */
#include "io/images/sets.h"

#include "base/machine.h"
#include "base/memory.h"
#include "io/images/file.h"
#include "io/images/reading.h"

#include <string.h>
#include <strings.h>

enum { HOLD_BYTES = 64 << 20 };

bool picture_set_recognises(const void *head, size_t length) {
    return picture_file_recognises(head, length) || array_recognises(head, length);
}

/* Content decides what is read. A name only makes an unreadable file worth a warning. */
static bool is_named_as_picture(const char *name) {
    static const char *const endings[] = {"png", "jpg",  "jpeg", "jfif", "gif", "bmp",
                                          "tif", "tiff", "webp", "heic", "avif"};
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < COUNT_OF(endings); i++)
        if (strcasecmp(dot + 1, endings[i]) == 0)
            return true;
    return false;
}

saep_status finding_keep_problem(struct finding *finding, saep_status status, saep_error *error) {
    if (status != SAEP_BAD_DATA && status != SAEP_BAD_FILE)
        return status;
    finding->problem = text_copy(error->message);
    return finding->problem ? SAEP_OK : FAIL_MEMORY(error);
}

static saep_status read_header(struct finding *finding, struct stream *stream, saep_error *error) {
    const unsigned char *head = NULL;
    size_t length = 0;
    TRY(stream_peek(stream, SIGNATURE_BYTES, &head, &length, error));
    if (finding->content == CONTENT_PICTURE || picture_file_recognises(head, length)) {
        struct decoding decoding = {.stream = stream, .error = error};
        finding->content = CONTENT_PICTURE;
        TRY(picture_file_decode(&decoding));
        finding->shape = decoding.found;
        finding->extent.type = decoding.type;
        return SAEP_OK;
    }
    struct picture_array header;
    TRY(array_read_header(stream, &header, error));
    if (header.kind == ARRAY_OTHER)
        return SAEP_OK;
    finding->array = NEW(struct array_file, 1);
    if (!finding->array)
        return FAIL_MEMORY(error);
    finding->array->header = header;
    finding->content = header.kind == ARRAY_LABELS ? CONTENT_LABELS : CONTENT_ARRAY;
    return SAEP_OK;
}

static saep_status survey_file(void *context, struct collected *file, struct stream *stream,
                               saep_error *error) {
    (void)context;
    struct finding *finding = file->note;
    finding->content = is_named_as_picture(file->name) ? CONTENT_PICTURE : CONTENT_OTHER;
    const saep_status status = stream ? read_header(finding, stream, error) : error->status;
    return finding_keep_problem(finding, status, error);
}

static saep_status explain_emptiness(const struct collection *collection, saep_error *error) {
    for (size_t i = 0; i < collection->count; i++)
        if (finding_of(collection, i)->problem)
            return finding_failure(collection, i, error);
    for (size_t i = 0; i < collection->count; i++)
        if (finding_of(collection, i)->content == CONTENT_LABELS)
            return FAIL(error, SAEP_BAD_DATA,
                        "%s holds labels but no pictures; give the pictures as DATA, and the "
                        "labels' file with --labels",
                        collection->path);
    return FAIL(error, SAEP_BAD_DATA,
                "%s holds no pictures; give a folder or archive of CLASS/picture in PNG, JPEG, "
                "BMP, TIFF or WebP, or IDX, CIFAR or NPY files. For a table, give its file",
                collection->path);
}

static void report_left_out(const struct picture_reading *reading) {
    const struct collection *collection = &reading->collection;
    size_t count = 0;
    const char *example = NULL;
    bool pictures = false;
    for (size_t i = 0; i < collection->count; i++) {
        const struct finding *finding = finding_of(collection, i);
        if (finding->part != PART_NONE)
            continue;
        if (count++ == 0 || (!pictures && finding->content != CONTENT_OTHER))
            example = collection->files[i].name;
        pictures |= finding->content != CONTENT_OTHER;
    }
    if (count)
        run_say(collection->run, pictures ? SAEP_EVENT_WARNING : SAEP_EVENT_NOTE,
                "%s: ignored %zu file%s, such as %s: %s", collection->path, count,
                count == 1 ? "" : "s", example,
                pictures ? "not in the training or the test part"
                         : "no pictures, or a second copy");
    if (collection->strays)
        run_say(collection->run, SAEP_EVENT_NOTE,
                "%s: ignored %zu hidden, system or special file%s", collection->path,
                collection->strays, collection->strays == 1 ? "" : "s");
}

static saep_status read_parts(struct picture_reading *reading, saep_error *error) {
    const struct collection *collection = &reading->collection;
    size_t files = 0;
    double in_arrays = 0;
    for (size_t i = 0; i < collection->count; i++) {
        const struct finding *finding = finding_of(collection, i);
        files += finding->content == CONTENT_PICTURE;
        if (finding->content == CONTENT_ARRAY) /* CIFAR states no count, but it is thousands */
            in_arrays +=
                finding->array->header.label_bytes ? 1000 : (double)finding->array->header.count;
    }
    if (files == 0 && in_arrays == 0)
        return explain_emptiness(collection, error);
    /* Either kind may lie beside the other, as a preview or a mean picture. */
    const bool arrays = in_arrays > (double)files;
    TRY(arrays ? layout_arrays(collection, error)
               : layout_pictures(&reading->collection, reading_needs_classes(reading), error));
    reading->main_part = PART_TRAIN;
    for (size_t i = 0; reading->request->test_only && i < collection->count; i++)
        if (finding_of(collection, i)->part == PART_TEST)
            reading->main_part = PART_TEST;
    TRY(arrays ? read_picture_arrays(reading, error) : read_picture_files(reading, error));
    report_left_out(reading);
    return reading->set->main.count > 0 ? SAEP_OK : explain_emptiness(collection, error);
}

/* What only the pixels tell, and what was decided. */
static saep_status conclude(const struct picture_reading *reading, saep_error *error) {
    struct run *run = reading->collection.run;
    struct picture_set *set = reading->set;
    const struct shape asked = reading->request->sizing.shape;
    struct shape shape = set->main.shape;
    if (set->test.count > 0 && set->main.labels && !set->test.labels &&
        !reading->request->labels_apart) {
        run_say(run, SAEP_EVENT_NOTE, "%s: the test part has no labels, so only predict uses it",
                reading->collection.path);
        pictures_free(&set->test);
    }
    if (asked.channels == 0 && pictures_look_grey(&set->main)) {
        shape.channels = 1;
        TRY(pictures_reshape(run, &set->main, shape, error));
        if (set->test.count > 0)
            TRY(pictures_reshape(run, &set->test, shape, error));
    }
    if (asked.height == 0 &&
        (shape.height != reading->typical.height || shape.width != reading->typical.width))
        run_say(run, SAEP_EVENT_NOTE,
                "pictures of about %d x %d are resized to %d x %d; --image-size sets another size",
                reading->typical.height, reading->typical.width, shape.height, shape.width);
    const struct pixel_range range = set->main.range = set->test.range = reading->range;
    if (reading_chooses_range(reading) && range.black < range.white)
        run_say(run, SAEP_EVENT_NOTE, "pixel values are read from %g (black) to %g (white)",
                range.black, range.white);
    return SAEP_OK;
}

static void finding_free(struct finding *finding) {
    if (finding && finding->array) {
        pictures_free(&finding->array->pictures);
        label_list_free(&finding->array->labels);
        free(finding->array);
    }
    if (finding) {
        free(finding->problem);
        buffer_free(&finding->text);
    }
}

saep_status picture_set_read(struct run *run, const char *path,
                             const struct picture_request *request, struct picture_set *set,
                             saep_error *error) {
    *set = (struct picture_set){0};
    saep_error unwanted; /* visitors learn from the error why a file did not open */
    error = error ? error : &unwanted;
    struct picture_reading reading = {.request = request, .set = set, .range = request->range};
    reading.collection = (struct collection){
        .path = path,
        .run = run,
        .note_size = sizeof(struct finding),
        .hold_bytes =
            request->hold_bytes ? request->hold_bytes : MIN(HOLD_BYTES, machine_memory() / 8),
        .visitor = survey_file,
        .context = &reading,
    };
    saep_status status = collection_open(&reading.collection, error);
    if (status == SAEP_OK)
        status = read_parts(&reading, error);
    if (status == SAEP_OK)
        status = conclude(&reading, error);
    for (size_t i = 0; i < reading.collection.count; i++)
        finding_free(finding_of(&reading.collection, i));
    collection_close(&reading.collection);
    if (status != SAEP_OK)
        picture_set_free(set);
    return status;
}

void picture_set_free(struct picture_set *set) {
    pictures_free(&set->main);
    pictures_free(&set->test);
}

static saep_status read_labels(struct stream *stream, struct label_list *labels,
                               struct pictures *pictures, saep_error *error) {
    struct picture_array header;
    TRY(array_read_header(stream, &header, error));
    if (header.kind != ARRAY_LABELS)
        return FAIL(error, SAEP_BAD_DATA,
                    "this is no list of labels; give --labels the file with "
                    "one dimension, such as train-labels-idx1-ubyte");
    if (header.count != pictures->count)
        return FAIL(error, SAEP_BAD_DATA,
                    "there are %zu labels for %zu pictures; use files that belong together",
                    header.count, pictures->count);
    TRY(array_read_labels(stream, &header, labels, error));
    return label_list_give(labels, pictures, error);
}

saep_status picture_labels_read(const char *path, struct pictures *pictures, saep_error *error) {
    struct stream *stream = NULL;
    struct label_list labels = {0};
    TRY(stream_open(path, &stream, error));
    const saep_status status = read_labels(stream, &labels, pictures, error);
    if (status != SAEP_OK)
        error_prefix(error, "%s", path);
    label_list_free(&labels);
    stream_close(stream);
    return status;
}
