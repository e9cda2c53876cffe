/* Files that hold many pictures of one shape, or their labels: IDX, CIFAR's batches and NPY. */
#ifndef SAEP_IO_IMAGES_ARRAY_H
#define SAEP_IO_IMAGES_ARRAY_H

#include "data/images/pictures.h"
#include "io/bytes/npy.h"

enum { CIFAR_BATCH = 10000 /* pictures, as a rule */ };

enum array_kind { ARRAY_OTHER, ARRAY_PICTURES, ARRAY_LABELS };

struct picture_array {
    struct npy items;
    /* CIFAR: the bytes before each picture, the last being its label. No count is then known. */
    size_t label_bytes;
    enum array_kind kind;
    size_t count; /* as claimed */
    struct shape shape;
    bool channels_first;
};

/* Whether a file is in one of the formats, and not an NPY table. */
bool array_recognises(const unsigned char *head, size_t length);

/* Leaves the stream at the first item, unless the file is in none of the formats. */
saep_status array_read_header(struct stream *stream, struct picture_array *array,
                              saep_error *error);

enum sample_type array_sample_type(const struct picture_array *array);

/* Reads training pictures that are not bytes, only to choose their range. */
saep_status array_choose_range(struct run *run, struct stream *stream,
                               const struct picture_array *array, struct pixel_range *range,
                               saep_error *error);

/* Fills the count and pixels of `pictures`, at the shape and by the range that it has.
 * CIFAR also adds labels. */
saep_status array_read_pictures(struct run *run, struct stream *stream,
                                const struct picture_array *array, struct pictures *pictures,
                                struct column *labels, saep_error *error);
saep_status array_read_labels(struct stream *stream, const struct picture_array *array,
                              struct column *labels, saep_error *error);

bool idx_recognise(const unsigned char *head, size_t length);
saep_status idx_parse_header(const unsigned char *head, size_t length, struct npy *items,
                             saep_error *error);

/* Leaves `label_bytes` 0 for a file that is no batch. */
void cifar_describe(const unsigned char *head, size_t length, struct picture_array *array);

/* The file that names the classes of CIFAR batches such as this, one on each line. */
const char *cifar_names_file(const struct picture_array *array);

#endif
