#include "kernels/panel.h"
#include "kernels/product_tile.h"

enum {
    WIDTH = LANES == 16 ? 32 : 16,
    VECTORS = WIDTH / LANES,
    TALL = LANES == 16       ? 8
           : LANES == 8      ? 6
           : REGISTERS == 32 ? 5
                             : 3,
    LINE_BYTES = 64
};

/* The usual steps are compiled in, which leaves the loop little but its arithmetic. */
INLINE void multiply_tiles(const struct product *given, int height, size_t row, size_t count,
                           const char *ahead, size_t step) {
    struct product p = *given;
    for (; count > 0; count--, row += (size_t)height, ahead += p.depth * step) {
        struct tile tile = {height, VECTORS, .a_row = p.a_row, ahead, step, .prefetches = true};
        if (given->a_step == 1 && given->b_row == WIDTH) {
            p.a_step = 1;
            p.b_row = WIDTH;
            multiply_tile(&p, tile, row, 0);
        } else {
            tile.a_row = 1;
            multiply_tile(given, tile, row, 0);
        }
    }
}

/* A function for each height, so that it gets the registers to itself. */
#define TILES(height)                                                                              \
    static void tiles_##height(const struct product *given, size_t row, size_t count,              \
                               const char *ahead, size_t step) {                                   \
        multiply_tiles(given, MIN(height, TALL), row, count, ahead, step);                         \
    }
TILES(1)
TILES(2)
TILES(3)
TILES(4)
TILES(5)
TILES(6)
TILES(7)
TILES(8)

/* The tiles differ in height by one at most, as a low one cannot keep the processor busy. */
static void multiply(const struct product *p, const float *ahead, size_t floats) {
    static void (*const HEIGHTS[])(const struct product *, size_t, size_t, const char *, size_t) = {
        tiles_1, tiles_2, tiles_3, tiles_4, tiles_5, tiles_6, tiles_7, tiles_8};
    const unsigned rows = (unsigned)p->rows, tiles = (rows + TALL - 1) / TALL;
    const unsigned height = rows / tiles, higher = rows % tiles;
    const unsigned depth = (unsigned)p->depth, fetches = tiles * depth;
    const size_t step =
        MIN(((unsigned)(floats * sizeof(float)) + fetches - 1) / fetches, LINE_BYTES);
    if (higher)
        HEIGHTS[height](p, 0, higher, (const char *)ahead, step);
    HEIGHTS[height - 1](p, (size_t)higher * (height + 1), tiles - higher,
                        (const char *)ahead + step * higher * depth, step);
}

const struct panel_kernels ISA_NAME(panel_kernels) = {WIDTH, multiply};
