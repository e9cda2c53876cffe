#include "data/images/sizing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_WORKING_SIDE = 4096,
    MAX_NATIVE_AREA = 72 * 72, /* resizing what is barely larger than LARGE_AREA gains nothing */
    LARGE_AREA = 64 * 64,
    SMALL_AREA = 32 * 32,
    PIXELS_PER_EPOCH = 40000000, /* LARGE_AREA up to 10,000 pictures, SMALL_AREA from 40,000 */
    BYTES_PER_PIXEL = 64,        /* a 64k model gets SMALL_AREA, a 256k one LARGE_AREA */
    PIXELS_PER_MICROSECOND = 8,  /* about what the smallest useful network manages */
    MOST_ENLARGEMENT = 16,       /* of an area, for a backbone */
    SIDE_STEP = 4,               /* so that two poolings divide a side evenly */
};

saep_status picture_size_parse(const char *text, struct shape *shape, saep_error *error) {
    char *rest;
    const long height = strtol(text, &rest, 10);
    const long width = *rest == 'x' || *rest == 'X' ? strtol(rest + 1, &rest, 10) : height;
    if (*rest || strpbrk(text, "+ ") || MIN(height, width) < 1 ||
        MAX(height, width) > MAX_WORKING_SIDE)
        return FAIL(error, SAEP_BAD_USAGE,
                    "'%s' is not an image size; give N or HEIGHTxWIDTH, each from 1 to %d, such as "
                    "48 or 48x64",
                    text, MAX_WORKING_SIDE);
    shape->height = (int)height;
    shape->width = (int)width;
    return SAEP_OK;
}

static int working_side(double wanted, int native) {
    const int side = (int)(wanted / SIDE_STEP + 0.5) * SIDE_STEP;
    return CLAMP(side, MIN(2 * SIDE_STEP, native), MIN(native, MAX_WORKING_SIDE));
}

struct shape picture_shape_of_area(struct shape shape, double area) {
    const double step = area >= 128 * 128 ? 32 : area >= 64 * 64 ? 16 : 8;
    const bool tall = shape.height > shape.width;
    const double ratio = (double)MAX(shape.height, shape.width) / MIN(shape.height, shape.width);
    const double across = step * fmax(1, round(sqrt(area / ratio) / step));
    const double along = CLAMP(step * round(fmin(across * ratio, 1.05 * area / across) / step),
                               across, MAX_WORKING_SIDE);
    return (struct shape){(int)(tall ? along : across), (int)(tall ? across : along),
                          shape.channels};
}

struct shape picture_working_shape(const struct picture_sizing *sizing, struct shape typical,
                                   size_t count) {
    struct shape shape = sizing->shape;
    if (shape.channels == 0)
        shape.channels = typical.channels >= 3 ? 3 : 1;
    if (shape.height > 0 && shape.width > 0)
        return shape;
    const double native = (double)typical.height * typical.width;
    if (sizing->backbone.area > 0) {
        const double most =
            fmin(sizing->backbone.pixels / fmax((double)count, 1), MOST_ENLARGEMENT * native);
        typical.channels = shape.channels;
        return picture_shape_of_area(typical, fmin(sizing->backbone.area, fmax(most, LARGE_AREA)));
    }
    if (native <= MAX_NATIVE_AREA)
        return (struct shape){typical.height, typical.width, shape.channels};
    double area = PIXELS_PER_EPOCH / fmax((double)count, 1);
    if (sizing->max_bytes > 0)
        area = fmin(area, (double)sizing->max_bytes / BYTES_PER_PIXEL);
    if (sizing->max_latency_us > 0)
        area = fmin(area, sizing->max_latency_us * PIXELS_PER_MICROSECOND);
    area = CLAMP(area, SMALL_AREA, LARGE_AREA);
    /* A thin strip keeps a few pixels across, and its length makes up for them. */
    const int shorter = MIN(typical.height, typical.width);
    const int longer = MAX(typical.height, typical.width);
    const int across = working_side(sqrt(area * shorter / longer), shorter);
    const int along =
        working_side(fmin(sqrt(area * longer / shorter), 1.1 * area / across), longer);
    shape.height = typical.height == shorter ? across : along;
    shape.width = typical.height == shorter ? along : across;
    return shape;
}
