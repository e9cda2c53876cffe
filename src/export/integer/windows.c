/* Steps that slide a window over their source. */
#include "export/integer/compiler.h"

static void put_axes(struct compiler *compiler, struct window window, struct shape in,
                     struct shape out) {
    const struct window_axis down = window.down, across = window.across;
    PUT_WORDS(compiler, out.height, in.height, down.size, down.stride, down.padding, down.dilation);
    PUT_WORDS(compiler, out.width, in.width, across.size, across.stride, across.padding,
              across.dilation);
}

/* How far the output must begin before its source, never to pass what is still to be read. */
static size_t lead_of(struct window window, int side, struct shape in, struct shape out) {
    long lead = 0;
    for (long y = 0; y < out.height; y++)
        for (long x = 0; x < out.width; x++) {
            const long top = y * side * window.down.stride - window.down.padding;
            const long left = MAX(0, x * side * window.across.stride - window.across.padding);
            const long next = MAX(0, top + (long)side * window.down.stride) * in.width;
            const long earliest = MIN(MAX(0, top) * in.width + left, next);
            lead = MAX(lead, (y * out.width + x + 1) * out.channels - earliest * in.channels);
        }
    return (size_t)lead;
}

void put_window(struct compiler *compiler, const struct layer *layer, const struct layer *last,
                int source_room, int room) {
    const struct shape in = network_source_shape(&compiler->model->network, layer->sources[0]);
    const int side = last != layer && last->kind == LAYER_MAX_POOL ? 2 : 1;
    put_axes(compiler, layer->window, in, last->shape);
    allow_overlap(compiler, room, source_room, lead_of(layer->window, side, in, last->shape));
}
