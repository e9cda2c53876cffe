/* The frame of a self-contained HTML page. */
#ifndef SAEP_REPORT_PAGE_H
#define SAEP_REPORT_PAGE_H

#include "base/buffer.h"
#include "model/option_list.h"

/* Of the one script that a page may run, in threshold_chart.c. */
#define PAGE_SCRIPT_HASH "sha256-1XuWwsBPAV8uc+gcxrBt3wFQM4sxGs2ICNkmcJu2990="

/* Titles and texts are plain. */
void page_open(struct buffer *out, const char *title);
void page_element(struct buffer *out, const char *tag, const char *format, ...) PRINTF_LIKE(3, 4);

/* A folded list; nothing if it is empty. */
void page_options(struct buffer *out, const struct option_list *options);
void page_close(struct buffer *out);

#endif
