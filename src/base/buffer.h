/* Growing bytes or text. A failed allocation sticks, so a writer checks once, at its end. */
#ifndef SAEP_BASE_BUFFER_H
#define SAEP_BASE_BUFFER_H

#include "base/status.h"

#include <stdarg.h>

struct buffer {
    char *bytes; /* always followed by a 0 once anything was added */
    size_t length, capacity;
    bool failed;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_text(struct buffer *buffer, const char *text);
void buffer_repeat(struct buffer *buffer, char byte, size_t times);

/* printf in the "C" locale, whatever the caller's is. */
void buffer_print(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_print_list(struct buffer *buffer, const char *format, va_list values) PRINTF_LIKE(2, 0);

/* Within a function like printf: prints its format with the arguments that follow. */
#define BUFFER_PRINT_REST(buffer, format)                                                          \
    do {                                                                                           \
        va_list rest;                                                                              \
        va_start(rest, format);                                                                    \
        buffer_print_list(buffer, format, rest);                                                   \
        va_end(rest);                                                                              \
    } while (0)

saep_status buffer_status(const struct buffer *buffer, saep_error *error);
void buffer_free(struct buffer *buffer);

#endif
