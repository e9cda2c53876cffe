#pragma once

/* Of a window at `place`, the taps from `first` to before `end` lie within the source, and the
 * first of them reads `from`. */
struct taps {
    size_t first, end, from;
};

/* An axis is the output's length, and the window's size, stride, padding and dilation. */
static void find_taps(const word *axis, size_t place, size_t length, struct taps *taps) {
    size_t first = 0, end = axis[1], from = place * axis[2];
    for (; first < end && from < axis[3]; first++)
        from += axis[4];
    from -= axis[3];
    while (end > first && from + (end - 1 - first) * axis[4] >= length)
        end--;
    taps->first = first;
    taps->end = end;
    taps->from = from;
}
