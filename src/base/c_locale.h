/* Numbers and dates are read and written in the "C" locale, whatever the caller's is. */
#ifndef SAEP_BASE_C_LOCALE_H
#define SAEP_BASE_C_LOCALE_H

#include <locale.h>

/* glibc and musl return their built-in object, so this cannot fail and needs no freeing. */
static inline locale_t c_locale(void) {
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

#endif
