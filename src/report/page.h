/* The frame of a self-contained HTML page. */
#ifndef SAEP_REPORT_PAGE_H
#define SAEP_REPORT_PAGE_H

#include "base/buffer.h"

#include <jansson.h>

/* Titles and texts are plain. */
void page_open(struct buffer *out, const char *title);
void page_element(struct buffer *out, const char *tag, const char *format, ...) PRINTF_LIKE(3, 4);

/* A folded list of an object's keys and values; nothing if it is absent. */
void page_options(struct buffer *out, const json_t *options);
void page_close(struct buffer *out);

#endif
