#pragma once

static void sort(sample_type *values, size_t count) {
    for (size_t gap = count; gap > 1;) {
        gap = gap * 3 / 7 ? gap * 3 / 7 : 1;
        for (size_t i = gap; i < count; i++) {
            const sample_type value = values[i];
            size_t to = i;
            for (; to >= gap && values[to - gap] > value; to -= gap)
                values[to] = values[to - gap];
            values[to] = value;
        }
    }
}
