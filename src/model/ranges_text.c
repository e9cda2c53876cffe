/* Targets are parted by ';'. Each has its unit and bounds; then after a '|' its knots, each with
 * its two values; then after a '|' for each term, its feature and values. */
#include "model/ranges_text.h"

#include "base/memory.h"
#include "data/cells/numbers.h"

#include <string.h>

enum { KEY_BYTES = 20, PLAIN_RANGE_BYTES = 64, MOST_NUMBERS = 3 * RANGE_KNOTS };

static void write_range(const struct range_model *range, struct buffer *header) {
    buffer_print(header, "%.3g", range->unit);
    for (int i = 0; i < RANGE_COVERAGES; i++)
        buffer_print(header, " %d %d", (int)range->bounds[i][0], (int)range->bounds[i][1]);
    buffer_text(header, range->knot_count || range->term_count ? "|" : "");
    for (int i = 0; i < range->knot_count; i++)
        buffer_print(header, "%s%.6g %d %d", i ? " " : "", range->knots[i], (int)range->sides[0][i],
                     (int)range->sides[1][i]);
    for (int i = 0; i < range->term_count; i++) {
        buffer_print(header, "|%d", range->terms[i].feature);
        for (int k = 0; k < range->terms[i].count; k++)
            buffer_print(header, " %d", (int)range->terms[i].values[k]);
    }
}

void ranges_write(const struct model *model, struct buffer *header) {
    for (int i = 0; i < target_count(&model->schema); i++) {
        buffer_text(header, i ? ";" : "");
        if (model->ranges[i].unit > 0)
            write_range(&model->ranges[i], header);
    }
}

/* Up to MOST_NUMBERS of them. The caller writes the header again and compares, so whatever is left
 * over or out of form is found then. */
static int take_numbers(const char **at, float *numbers) {
    int count = 0;
    double value;
    for (const char *end; count < MOST_NUMBERS && (end = number_scan(*at, '.', &value));
         *at = end + (*end == ' '))
        numbers[count++] = (float)CLAMP(value, -1e38, 1e38);
    return count;
}

static bool take_bar(const char **at) {
    const bool found = **at == '|';
    *at += found;
    return found;
}

static float steps_of(float value) {
    return CLAMP(value, -MOST_RANGE_STEPS, MOST_RANGE_STEPS);
}

static bool read_range(const char **at, int features, struct range_model *range) {
    float numbers[MOST_NUMBERS];
    if (take_numbers(at, numbers) != 1 + 2 * RANGE_COVERAGES || !(numbers[0] > 0))
        return false;
    range->unit = numbers[0];
    for (int i = 0; i < 2 * RANGE_COVERAGES; i++)
        range->bounds[i / 2][i % 2] = CLAMP(numbers[1 + i], -MOST_RANGE_BOUND, MOST_RANGE_BOUND);
    range->knot_count = take_bar(at) ? take_numbers(at, numbers) / 3 : 0;
    for (size_t i = 0; i < (size_t)range->knot_count; i++) {
        range->knots[i] = numbers[3 * i];
        range->sides[0][i] = steps_of(numbers[3 * i + 1]);
        range->sides[1][i] = steps_of(numbers[3 * i + 2]);
        if (i && !(range->knots[i] - range->knots[i - 1] > 1e-30F))
            return false;
    }
    while (range->term_count < MOST_RANGE_TERMS && take_bar(at)) {
        struct range_term *term = &range->terms[range->term_count++];
        term->count = take_numbers(at, numbers) - 1;
        if (term->count < 2 || term->count > MOST_TERM_VALUES || numbers[0] < 0 ||
            numbers[0] >= (float)features)
            return false;
        term->feature = (int)numbers[0];
        for (int k = 0; k < term->count; k++)
            term->values[k] = steps_of(numbers[1 + k]);
    }
    return true;
}

saep_status ranges_read(const char *text, struct model *model, saep_error *error) {
    const int count = target_count(&model->schema);
    if (!(model->ranges = NEW(struct range_model, (size_t)count)))
        return FAIL_MEMORY(error);
    for (int i = 0; i < count; i++, text += *text == ';')
        if (!target_schema(&model->schema, i)->class_count &&
            !read_range(&text, model->features.count, &model->ranges[i]))
            return FAIL(error, SAEP_BAD_MODEL, "the ranges of target %d are out of form", i);
    return SAEP_OK;
}

size_t ranges_least_bytes(const struct schema *schema) {
    const size_t numbers = (size_t)number_target_count(schema);
    return numbers ? KEY_BYTES + (size_t)schema->target_count + numbers * PLAIN_RANGE_BYTES : 0;
}
