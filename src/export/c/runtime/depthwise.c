#include "sliding.h"

static void depthwise(struct cursor *at, const float *work, float *out) {
    slide(at, work, out, 1);
}
