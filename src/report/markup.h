/* Users' text, made safe for the language around it. */
#ifndef SAEP_REPORT_MARKUP_H
#define SAEP_REPORT_MARKUP_H

#include "base/buffer.h"

/* HTML covers SVG, and quoted attributes. */
enum markup { MARKUP_PLAIN, MARKUP_HTML, MARKUP_MARKDOWN, MARKUP_LATEX, MARKUP_COUNT };

/* In every language, control characters become spaces and broken UTF-8 becomes U+FFFD. */
void markup_text(struct buffer *out, enum markup markup, const char *text);

/* Roughly how wide the text is in a sans-serif font, in ems. */
double text_ems(const char *text);

/* As HTML, cut short with an ellipsis where it is wider than `ems`. */
void markup_fitted(struct buffer *out, const char *text, double ems);

#endif
