/* Keeps light drawings on a transparent background visible. */
#ifndef SAEP_DATA_IMAGES_TRANSPARENCY_H
#define SAEP_DATA_IMAGES_TRANSPARENCY_H

#include "data/schema.h"

/* `pixels` were laid on white; `alpha` has a byte for each. Where that hid the drawing, darkens it.
 * A dark background would serve too, but light and dark drawings would then be opposites. */
void darken_light_drawing(uint8_t *pixels, const uint8_t *alpha, struct shape shape);

#endif
