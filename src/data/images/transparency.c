#include "data/images/transparency.h"

#include <stdlib.h>

enum {
    FAINT = 96,       /* ink that is nearer to white than this barely shows on it */
    OUTLINE_PART = 8, /* a drawing is hidden if one part in so many of its outline is faint */
    DARK_WHITE = 96   /* what white ink becomes */
};

static int distance_from_white(const uint8_t *pixels, size_t at, int channels) {
    const uint8_t *pixel = pixels + at * channels;
    return 255 - (channels == 3 ? MIN(MIN(pixel[0], pixel[1]), pixel[2]) : pixel[0]);
}

/* A picture that shows more than it leaves transparent, as with rounded corners, is no drawing. */
static bool is_hidden(const uint8_t *pixels, const uint8_t *alpha, struct shape shape) {
    const size_t width = (size_t)shape.width, count = width * shape.height;
    uint64_t transparent = 0, shown = 0, outline = 0, faint = 0;
    for (size_t at = 0; at < count; at++) {
        transparent += 255 - alpha[at];
        shown += distance_from_white(pixels, at, shape.channels);
        const size_t neighbours[] = {at % width ? at - 1 : at, at >= width ? at - width : at};
        for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
            const size_t ink = alpha[at] > alpha[neighbours[i]] ? at : neighbours[i];
            const int step = abs(alpha[at] - alpha[neighbours[i]]);
            outline += step;
            if (distance_from_white(pixels, ink, shape.channels) * 255 < FAINT * alpha[ink])
                faint += step;
        }
    }
    return transparent > shown && faint * OUTLINE_PART > outline;
}

void darken_light_drawing(uint8_t *pixels, const uint8_t *alpha, struct shape shape) {
    if (!is_hidden(pixels, alpha, shape))
        return;
    for (size_t i = 0; i < shape_size(shape); i++) {
        const int background = 255 - alpha[i / shape.channels];
        pixels[i] =
            (uint8_t)(background + (MAX(pixels[i] - background, 0) * DARK_WHITE + 127) / 255);
    }
}
