#pragma once
#include "characters.h"

/* Whether a text is blank, or a mark such as NA. */
static int is_missing(const unsigned char *text) {
    static const ROM char marks[][5] = {"na", "n/a",  "nan",  "-nan", "null",
                                        "?",  "#n/a", "<na>", "nat",  "\\n"};
    char codes[4] = {0, 0, 0, 0};
    for (uint32_t read = 0, count = 0; *text && read < 65536u; read++) {
        const uint32_t code = next_code(&text);
        if (code && (code >= 0x80u || count == 4))
            return 0;
        if (code)
            codes[count++] = (char)code;
    }
    for (uint32_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (marks[i][0] == codes[0] && marks[i][1] == codes[1] && marks[i][2] == codes[2] &&
            marks[i][3] == codes[3])
            return 1;
    return !codes[0];
}
