/* The working size: the one shape that all pictures are brought to. */
#ifndef SAEP_DATA_IMAGES_SIZING_H
#define SAEP_DATA_IMAGES_SIZING_H

#include "data/schema.h"

/* A backbone wants the area that it was trained on, while all pictures have at most so many pixels.
 */
struct backbone_sizing {
    double area, pixels;
};

/* What decides the working size. All 0: the data alone. */
struct picture_sizing {
    struct shape shape;    /* a model's shape, or --image-size with `channels` 0; 0: choose */
    size_t max_bytes;      /* the model's budgets; 0: none */
    double max_latency_us; /* a tight one lowers a size that is chosen */
    struct backbone_sizing backbone;
};

/* Reads "N" or "HxW" into the height and width. */
saep_status picture_size_parse(const char *text, struct shape *shape, saep_error *error);

/* The working shape for `count` training pictures, of which `typical` is the median one. */
struct shape picture_working_shape(const struct picture_sizing *sizing, struct shape typical,
                                   size_t count);

/* For a backbone: about this area in the same proportions, with sides that halve evenly. */
struct shape picture_shape_of_area(struct shape shape, double area);

#endif
