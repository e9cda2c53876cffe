#include "kernels/winograd.h"

/* Adds `sign` times the number of each shape among the first `count` tiles. */
static void count_shapes(const struct tiles *tiles, size_t count, size_t sign, size_t *counts) {
    const size_t across = tiles->across.tiles, picture = tiles->down.tiles * across;
    const bool narrow = tiles->across.last < WINOGRAD_TILE, low = tiles->down.last < WINOGRAD_TILE;
    const size_t pictures = count / picture, rest = count % picture + across;
    const size_t right = narrow ? count / across : 0, both = narrow && low ? pictures : 0;
    const size_t bottom = low ? pictures * across + (rest > picture ? rest - picture : 0) : 0;
    counts[TILE_NARROW] += sign * (right - both);
    counts[TILE_WHOLE] += sign * (count + both - right - bottom);
    counts[TILE_LOW] += sign * (bottom - both);
}

bool tiles_advance(struct tiles *tiles, size_t pictures, size_t most) {
    tiles->down = tiling_of(tiles->height, tiles->pooled);
    tiles->across = tiling_of(tiles->width, tiles->pooled);
    tiles->first += tiles->count;
    tiles->count = MIN(most, pictures * picture_tiles(tiles) - tiles->first);
    if (!tiles->count)
        return false;
    size_t counts[TILE_SHAPES] = {0};
    count_shapes(tiles, tiles->first + tiles->count, 1, counts);
    count_shapes(tiles, tiles->first, (size_t)-1, counts);
    for (int shape = 1; shape < TILE_SHAPES; shape++)
        tiles->starts[shape] = tiles->starts[shape - 1] + counts[shape - 1];
    return true;
}
