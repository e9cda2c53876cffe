/* What each file of a collection of pictures is, and what its path says of it. */
#ifndef SAEP_IO_IMAGES_LAYOUT_H
#define SAEP_IO_IMAGES_LAYOUT_H

#include "io/bytes/collection.h"
#include "io/images/array.h"

enum content { CONTENT_OTHER, CONTENT_PICTURE, CONTENT_ARRAY, CONTENT_LABELS };
enum part { PART_NONE, PART_TRAIN, PART_TEST, PART_VALIDATION };

/* A file of many pictures, or of labels. */
struct array_file {
    struct picture_array header;
    struct pictures pictures;
    struct label_list labels;
};

/* A collected file's note. */
struct finding {
    enum content content;
    struct shape shape;       /* 0 if the header could not be read */
    struct extent extent;     /* at first only its type */
    char *problem;            /* why the file cannot be read, or NULL */
    struct array_file *array; /* for CONTENT_ARRAY and CONTENT_LABELS */
    enum part part;           /* PART_NONE: left out. Never PART_VALIDATION once laid out */
    const char *label;        /* the class, within a file's name or `text`; NULL: it has none */
    size_t label_length;
    size_t row;
    struct buffer text; /* of a file of annotations */
};

static inline struct finding *finding_of(const struct collection *collection, size_t index) {
    return collection->files[index].note;
}

static inline const char *base_name(const char *path) {
    const char *name = path;
    for (const char *at = path; *at; at++)
        name = *at == '/' ? at + 1 : name;
    return name;
}

/* Fails with the file's path and its problem. */
saep_status finding_failure(const struct collection *collection, size_t index, saep_error *error);

/* By the last such word among the first `length` bytes: "seg_train", "train/t10k-images". */
enum part picture_part_named(const char *name, size_t length);

/* `present` has a bit for each part. */
bool has_two_parts(unsigned present);

/* The search holds rows out by itself, so a validation part trains unless it is all there is to
 * test on. Says which, unless that is `said`. */
enum part validation_part(const struct collection *collection, bool has_test, bool *said);

/* These give each file of their kind its part, and each picture its class. Without a second part,
 * all is PART_TRAIN. With `needs_classes`, a test part without them gives way to the validation
 * part. */
saep_status layout_pictures(struct collection *collection, bool needs_classes, saep_error *error);
saep_status layout_arrays(const struct collection *collection, saep_error *error);

#endif
