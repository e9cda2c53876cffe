#include "cursor.h"
#include "taps.h"

/* the source's place, height, width and channels; two axes */
static void max_pool(struct cursor *at, const float *work, float *out) {
    const word *step = at->step, *down = step + 4, *across = step + 9;
    const size_t channels = step[3], line = step[2] * channels;
    struct taps rows, columns;
    for (size_t row = 0; row < down[0]; row++) {
        find_taps(down, row, step[1], &rows);
        for (size_t column = 0; column < across[0]; column++) {
            find_taps(across, column, step[2], &columns);
            const float *in = work + step[0] + rows.from * line + columns.from * channels;
            for (const float *const end = in + channels; in != end; in++) {
                float most = *in;
                for (size_t y = 0; y < rows.end - rows.first; y++)
                    for (size_t x = 0; x < columns.end - columns.first; x++)
                        if (in[y * line + x * channels] > most)
                            most = in[y * line + x * channels];
                *out++ = most;
            }
        }
    }
    at->step += 14;
}
