/* A detector's strangest pictures, each beside its heat map. */
#include "base/memory.h"
#include "report/model_figures.h"
#include "report/page.h"

#include <png.h>

/* One normal picture in ten has a place that scores above 0, and few reach HOT. */
static const float WARM = 0, HOT = 6;
static const float RED[] = {230, 30, 20};

static void add_base64(struct buffer *out, const uint8_t *bytes, size_t length) {
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < length; at += 3) {
        char four[] = "====";
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < length ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4 && at + i <= length; i++)
            four[i] = DIGITS[bits >> (18 - 6 * i) & 63];
        buffer_text(out, four);
    }
}

static void add_png(struct buffer *out, const uint8_t *pixels, int height, int width) {
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)width,
                       .height = (png_uint_32)height,
                       .format = PNG_FORMAT_RGB};
    png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(image);
    OWNED uint8_t *bytes = NEW(uint8_t, length);
    out->failed |= !bytes || !png_image_write_to_memory(&image, bytes, &length, 0, pixels, 0, NULL);
    buffer_text(out, "<img alt=\"The picture, and its heat map\" src=\"data:image/png;base64,");
    if (!out->failed)
        add_base64(out, bytes, length);
    buffer_text(out, "\">");
}

/* On the right the picture is grey, so that all red is heat. */
static void paint(struct shape shape, const uint8_t *picture, const float *heat, float hot,
                  uint8_t *both) {
    const size_t width = (size_t)shape.width, channels = (size_t)shape.channels;
    for (size_t at = 0; at < (size_t)shape.height * width; at++, picture += channels) {
        uint8_t *left = both + 3 * (at + at / width * width), *right = left + 3 * width;
        const float share = heat[at] > WARM ? 0.85F * MIN(1, (heat[at] - WARM) / (hot - WARM)) : 0;
        float grey = 0;
        for (size_t k = 0; k < 3; k++) {
            left[k] = picture[k % channels];
            grey += (float)left[k] / 3;
        }
        for (size_t k = 0; k < 3; k++)
            right[k] = (uint8_t)(grey + share * (RED[k] - grey));
    }
}

void write_heat_maps(const struct schema *schema, const struct findings *findings,
                     struct buffer *out) {
    const struct heat_maps *maps = &findings->heat_maps;
    const struct shape shape = schema->image;
    const size_t area = (size_t)shape.height * (size_t)shape.width;
    page_element(out, "h2", "Heat maps");
    page_element(
        out, "p", "%s",
        !findings->data ? "A model holds none of its training pictures. Give --data to see where "
                          "pictures are strange."
        : !maps->count
            ? "No member of this model reads patches, so it cannot say where a picture is strange."
            : "These are the strangest pictures in the data, and then the most normal. Red marks "
              "the places that are least like any in the normal training pictures.");
    OWNED uint8_t *both = NEW(uint8_t, 6 * area);
    out->failed |= !both;
    buffer_text(out, "<div class=\"panels\">\n");
    for (size_t i = 0; both && i < maps->count; i++) {
        const float *heat = maps->heat + i * area;
        float hot = HOT;
        for (size_t at = 0; at < area; at++)
            hot = isfinite(heat[at]) ? MAX(hot, heat[at]) : hot;
        paint(shape, loaded_dataset(findings->data)->pixels + maps->rows[i] * shape_size(shape),
              heat, hot, both);
        buffer_text(out, "<figure>");
        add_png(out, both, shape.height, 2 * shape.width);
        const char *file = loaded_file(findings->data, maps->rows[i]),
                   *verdict = maps->scores[i] > 0 ? "an alarm" : "no alarm";
        if (file)
            page_element(out, "figcaption", "%s: score %.1f, %s", file, maps->scores[i], verdict);
        else
            page_element(out, "figcaption", "Picture %zu: score %.1f, %s",
                         loaded_source_row(findings->data, maps->rows[i]) + 1, maps->scores[i],
                         verdict);
        buffer_text(out, "</figure>\n");
    }
    buffer_text(out, "</div>\n");
}
