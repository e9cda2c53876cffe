/* One call of picture_set_read: what each file is, and what its path says of it. */
#ifndef SAEP_IO_IMAGES_READING_H
#define SAEP_IO_IMAGES_READING_H

#include "io/bytes/collection.h"
#include "io/folders.h"
#include "io/images/array.h"
#include "io/images/sets.h"

enum content { CONTENT_OTHER, CONTENT_PICTURE, CONTENT_ARRAY, CONTENT_LABELS };

/* A file of many pictures, or of labels. */
struct array_file {
    struct picture_array header;
    struct pictures pictures;
    struct column labels;
};

/* A collected file's note. */
struct finding {
    struct place place;
    enum content content;
    struct shape shape;       /* 0 if the header could not be read */
    struct extent extent;     /* at first only its type */
    struct array_file *array; /* for CONTENT_ARRAY and CONTENT_LABELS */
    size_t row;
};

static inline struct finding *finding_of(const struct collection *collection, size_t index) {
    return collection->files[index].note;
}

struct picture_reading {
    struct collection collection;
    const struct picture_request *request;
    struct picture_set *set;
    enum part main_part;  /* the one that goes into `set->main` */
    struct shape typical; /* of the main part's pictures, as they are in their files */
    struct pixel_range range;
    bool chooses_range;
    bool needs_classes; /* a picture is of no use unless its folder gives it a class */
};

/* Where a part's pictures go; NULL if they are not wanted. */
static inline struct pictures *reading_pictures(const struct picture_reading *reading,
                                                enum part part) {
    if (part == reading->main_part)
        return &reading->set->main;
    return part == PART_TEST ? &reading->set->test : NULL;
}

/* Gives each array its part. Without a second part, all is PART_TRAIN. */
saep_status layout_arrays(struct picture_reading *reading, saep_error *error);

/* Each sets `typical`, chooses the working shape and fills the set. */
saep_status read_picture_files(struct picture_reading *reading, saep_error *error);
saep_status read_picture_arrays(struct picture_reading *reading, saep_error *error);

#endif
