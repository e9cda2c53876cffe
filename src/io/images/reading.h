/* One call of picture_set_read, once its files are laid out. */
#ifndef SAEP_IO_IMAGES_READING_H
#define SAEP_IO_IMAGES_READING_H

#include "io/images/layout.h"
#include "io/images/sets.h"

struct picture_reading {
    struct collection collection;
    const struct picture_request *request;
    struct picture_set *set;
    enum part main_part;  /* the one that goes into `set->main` */
    struct shape typical; /* of the main part's pictures, as they are in their files */
    struct pixel_range range;
};

/* Only a model's shape has channels. */
static inline bool reading_chooses_range(const struct picture_reading *reading) {
    return reading->request->sizing.shape.channels == 0;
}

/* Whether a picture is of no use unless its folder gives it a class. */
static inline bool reading_needs_classes(const struct picture_reading *reading) {
    return !reading->request->keep_corrupt && !reading->request->labels_apart;
}

/* Where a part's pictures go; NULL if they are not wanted. */
static inline struct pictures *reading_pictures(const struct picture_reading *reading,
                                                enum part part) {
    if (part == reading->main_part)
        return &reading->set->main;
    return part == PART_TEST ? &reading->set->test : NULL;
}

/* For a visitor: keeps what is only this file's fault as its problem, and passes on the rest. */
saep_status finding_keep_problem(struct finding *finding, saep_status status, saep_error *error);

/* Each sets `typical`, chooses the working shape and fills the set. */
saep_status read_picture_files(struct picture_reading *reading, saep_error *error);
saep_status read_picture_arrays(struct picture_reading *reading, saep_error *error);

#endif
