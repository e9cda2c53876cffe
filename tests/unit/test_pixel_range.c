#include "base/random.h"
#include "data/images/pixel_range.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

enum { PICTURES = 60, WIDTH = 40 };

static float pictures[PICTURES][WIDTH];

/* Each is a ramp, with a little noise. */
static void fill(float low, float high) {
    struct random random = {1, 0};
    for (int i = 0; i < PICTURES; i++)
        for (int x = 0; x < WIDTH; x++)
            pictures[i][x] =
                low + (high - low) * (float)(4 * x + random_below(&random, 4)) / (4 * WIDTH - 1);
}

static struct extent measure(enum sample_type type, const float *row, int width) {
    struct extent extent = extent_empty(type);
    extent_add_row(&extent, row, width, 1);
    return extent;
}

static struct pixel_range choose(enum sample_type type) {
    struct extent extents[PICTURES];
    for (int i = 0; i < PICTURES; i++)
        extents[i] = measure(type, pictures[i], WIDTH);
    struct pixel_range range;
    assert_true(pixel_range_choose(extents, PICTURES, &range));
    return range;
}

static void narrow_ranges_are_stretched_and_standard_ones_kept(void **state) {
    (void)state;
    static const struct {
        enum sample_type type;
        float low, high, black, white;
    } cases[] = {
        {SAMPLE_UINT16, 0, 4095, 0, 4095},        {SAMPLE_UINT16, 60000, 60100, 60000, 60100},
        {SAMPLE_UINT16, 900, 50000, 0, 65535},    {SAMPLE_UINT16, 0, 1, 0, 255},
        {SAMPLE_INTEGER, -1000, 400, -1000, 400}, {SAMPLE_REAL, 0.1F, 1.05F, 0, 1},
        {SAMPLE_REAL, 20, 200, 0, 255},           {SAMPLE_REAL, -2, 2, -2, 2},
        {SAMPLE_REAL, 0, 0.001F, 0, 0.001F},      {SAMPLE_REAL, 7, 7, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fill(cases[i].low, cases[i].high);
        for (int at = 0; cases[i].type != SAMPLE_REAL && at < PICTURES * WIDTH; at++)
            pictures[at / WIDTH][at % WIDTH] = roundf(pictures[at / WIDTH][at % WIDTH]);
        const struct pixel_range range = choose(cases[i].type);
        assert_float_equal(range.black, cases[i].black, 1e-7);
        assert_float_equal(range.white, cases[i].white, 1e-7);
    }
    for (int at = 0; at < PICTURES * WIDTH; at++)
        pictures[at / WIDTH][at % WIDTH] = (float)(at % 17) / 255;
    assert_true(choose(SAMPLE_REAL).white == 1);
}

static void outliers_leave_room_for_the_detail(void **state) {
    (void)state;
    fill(1000, 1100);
    for (int i = 0; i < PICTURES; i++) {
        pictures[i][0] = pictures[i][1] = pictures[i][2] = -9999; /* no data */
        pictures[i][10] = NAN;
        pictures[i][20] = 30000 + (float)i; /* a hot pixel */
    }
    for (int x = 0; x < WIDTH; x++)
        pictures[7][x] *= 20; /* overexposed */
    for (int x = 0; x < 3; x++)
        pictures[7][x] = -9999;
    const struct pixel_range range = choose(SAMPLE_REAL);
    assert_in_range(range.black, 950, 1000);
    assert_in_range(range.white, 1100, 1150);
}

static void a_picture_is_read_by_the_range_or_else_by_itself(void **state) {
    (void)state;
    static const struct {
        struct pixel_range range;
        enum sample_type type;
        float value;
        int byte; /* -1: refused */
    } cases[] = {
        {{0, 65535}, SAMPLE_UINT16, 250, 1},     {{100, 610}, SAMPLE_UINT16, 250, 75},
        {{100, 610}, SAMPLE_UINT16, 60000, 255}, {{100, 610}, SAMPLE_REAL, NAN, 0},
        {{0, 255}, SAMPLE_UINT16, 600, 255},     {{0, 1}, SAMPLE_UINT16, 25700, 100},
        {{0, 255}, SAMPLE_REAL, 0.2F, 51},       {{0, 0}, SAMPLE_UINT16, 25700, 100},
        {{0, 0}, SAMPLE_UINT16, 100, 100},       {{0, 0}, SAMPLE_REAL, 0.2F, 51},
        {{0, 0}, SAMPLE_REAL, 100, 100},         {{0, 0}, SAMPLE_REAL, -1, -1},
        {{0, 0}, SAMPLE_INTEGER, 300, -1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const float row[] = {cases[i].value, cases[i].value, cases[i].value};
        const struct extent extent = measure(cases[i].type, row, 3);
        struct pixel_scale scale;
        const saep_status status = pixel_scale_find(cases[i].range, &extent, &scale, NULL);
        uint8_t byte;
        pixel_scale_apply(scale, row, 1, 1, &byte);
        assert_int_equal(status == SAEP_OK ? byte : -1, cases[i].byte);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrow_ranges_are_stretched_and_standard_ones_kept),
        cmocka_unit_test(outliers_leave_room_for_the_detail),
        cmocka_unit_test(a_picture_is_read_by_the_range_or_else_by_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
