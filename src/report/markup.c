#include "report/markup.h"

#include <math.h>
#include <string.h>
#include <utf8proc.h>

struct escape {
    const char *from, *to;
};

static const struct escape html[] = {{"&", "&amp;"},   {"<", "&lt;"},  {">", "&gt;"},
                                     {"\"", "&quot;"}, {"'", "&#39;"}, {0}};

static const struct escape markdown[] = {{"&", "&amp;"}, {"<", "&lt;"},
                                         {">", "&gt;"},  {"\\", "\\\\"},
                                         {"|", "\\|"},   {"*", "\\*"},
                                         {"_", "\\_"},   {"`", "\\`"},
                                         {"[", "\\["},   {"]", "\\]"},
                                         {"~", "\\~"},   {"$", "\\$"},
                                         {"#", "\\#"},   {0}};

/* Braces keep a bracket or a star from joining the \\ that ends the row above. */
static const struct escape latex[] = {{"\\", "\\textbackslash{}"},
                                      {"{", "\\{"},
                                      {"}", "\\}"},
                                      {"&", "\\&"},
                                      {"%", "\\%"},
                                      {"$", "\\$"},
                                      {"#", "\\#"},
                                      {"_", "\\_"},
                                      {"~", "\\textasciitilde{}"},
                                      {"^", "\\textasciicircum{}"},
                                      {"<", "\\textless{}"},
                                      {">", "\\textgreater{}"},
                                      {"|", "\\textbar{}"},
                                      {"[", "{[}"},
                                      {"*", "{*}"},
                                      {"±", "$\\pm$"},
                                      {"†", "$^\\dagger$"},
                                      {"‡", "$^\\ddagger$"},
                                      {"α", "$\\alpha$"},
                                      {"²", "$^2$"},
                                      {"—", "---"},
                                      {0}};

/* One character as it is to be written, and how many bytes of the text it stood for. */
struct letter {
    char bytes[5];
    size_t length;
    int32_t code;
};

static struct letter read_letter(const char *text) {
    utf8proc_int32_t code;
    const utf8proc_ssize_t taken =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), &code);
    if (taken < 1)
        return (struct letter){"\xEF\xBF\xBD", 1, 0xFFFD};
    const size_t length = (size_t)taken;
    /* XML forbids the controls and two non-characters; direction overrides reorder what follows. */
    if (code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x202A && code <= 0x202E) ||
        (code >= 0x2066 && code <= 0x2069) || code == 0xFFFE || code == 0xFFFF)
        return (struct letter){" ", length, ' '};
    struct letter letter = {.length = length, .code = code};
    memcpy(letter.bytes, text, length);
    return letter;
}

static double letter_ems(int32_t code) {
    if (code >= 0x2E80)
        return 1;
    if (code < 0x80 && strchr(" .,:;!|'()-iljtfrI", (int)code))
        return 0.35;
    if (code < 0x80 && strchr("mwMW@%", (int)code))
        return 0.92;
    return code >= 'A' && code <= 'Z' ? 0.7 : 0.58;
}

static void write_within(struct buffer *out, const struct escape *escapes, const char *text,
                         double ems) {
    buffer_text(out, "");
    while (*text) {
        const struct letter letter = read_letter(text);
        ems -= letter_ems(letter.code);
        if (ems < 0) {
            buffer_text(out, "…");
            return;
        }
        const struct escape *escape = escapes;
        while (escape && escape->from && strcmp(escape->from, letter.bytes) != 0)
            escape++;
        buffer_text(out, escape && escape->from ? escape->to : letter.bytes);
        text += letter.length;
    }
}

void markup_text(struct buffer *out, enum markup markup, const char *text) {
    static const struct escape *const escapes[MARKUP_COUNT] = {NULL, html, markdown, latex};
    write_within(out, escapes[markup], text, INFINITY);
}

double text_ems(const char *text) {
    double ems = 0;
    while (*text) {
        const struct letter letter = read_letter(text);
        ems += letter_ems(letter.code);
        text += letter.length;
    }
    return ems;
}

void markup_fitted(struct buffer *out, const char *text, double ems) {
    write_within(out, html, text, text_ems(text) <= ems + 0.01 ? INFINITY : ems - 1);
}
