/* The runtimes' files, which the library holds as text. */
#include "c_runtime.h"
#include "export/c/parts.h"

_Static_assert(COUNT_OF(EMBEDDED) <= MOST_RUNTIME_FILES, "each has a mark in c_export");

bool c_add_file(struct c_export *export, const char *stem) {
    static const char INCLUDE[] = "#include \"", PRAGMA[] = "#pragma once";
    size_t index = 0;
    while (index < COUNT_OF(EMBEDDED) &&
           (strcspn(stem, ".") != strcspn(EMBEDDED[index].name, ".") ||
            strncmp(stem, EMBEDDED[index].name, strcspn(stem, ".")) != 0))
        index++;
    if (index == COUNT_OF(EMBEDDED) || export->added[index])
        return index < COUNT_OF(EMBEDDED);
    export->added[index] = true;
    const char *text = EMBEDDED[index].text;
    for (; *text == '\n' || strstr(text, PRAGMA) == text || strstr(text, INCLUDE) == text;
         text = strchr(text, '\n') + 1)
        if (strstr(text, INCLUDE) == text)
            c_add_file(export, text + strlen(INCLUDE));
    buffer_text(export->source, "\n");
    c_add_prefixed(export->source, text, export->prefix);
    return true;
}

void c_choose_room(struct c_export *export, size_t bytes) {
    enum { MOST_STACK_BYTES = 256000 };
    export->allocates = bytes > MOST_STACK_BYTES;
    if (export->allocates)
        c_add_file(export, "heap");
}
