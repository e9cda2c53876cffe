#include "sliding.h"

static void convolution(struct cursor *at, const float *work, float *out) {
    slide(at, work, out, 0);
}
