#include "io/tables/cell_styles.h"

#include "data/cells/dates.h"

#include <math.h>

enum { MOST_ZEROS = 20, LONGEST_DURATION = 10000 /* in days: beyond it lie dates */ };

char style_of_code(const char *code) {
    const size_t zeros = strspn(code, "0");
    if (zeros > STYLE_TIME && zeros <= MOST_ZEROS && !code[zeros])
        return (char)zeros;
    bool day = false, month = false, time = false;
    for (char closing = 0; *code && (closing || *code != ';'); code++) {
        const char letter = lower_case(*code);
        if (closing) {
            closing = (char)(*code == closing ? 0 : closing);
        } else if (*code == '"' || *code == '[') { /* text, [Red] or the hours of [h]:mm */
            closing = *code == '"' ? '"' : ']';
            time |= closing == ']' && code[1] && code[1 + strspn(code + 1, "hms")] == ']';
        } else if (strchr("\\_*", *code)) { /* the next character is shown, or pads */
            code += code[1] != '\0';
        } else if (strchr("#?@", *code) || (*code == '0' && !time) ||
                   span_take(&(struct span){code, strlen(code)}, "general")) {
            return STYLE_NUMBER;
        } else {
            day |= letter == 'y' || letter == 'd';
            month |= letter == 'm';
            time |= letter == 'h' || letter == 's';
        }
    }
    return (char)(day || (month && !time) ? STYLE_DATE : time ? STYLE_TIME : STYLE_NUMBER);
}

char style_of_standard(size_t id) {
    if ((id >= 18 && id <= 21) || (id >= 32 && id <= 35) || (id >= 45 && id <= 47))
        return STYLE_TIME;
    const bool date = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
    return (char)(date ? STYLE_DATE : STYLE_NUMBER);
}

static void spell_time(double days, struct buffer *text) {
    const long long milliseconds = llround(days * 864e5), seconds = milliseconds / 1000;
    buffer_print(text, "%02lld:%02lld:%02lld", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if (milliseconds % 1000)
        buffer_print(text, ".%03lld", milliseconds % 1000);
}

void style_spell(char style, const char *stored, bool from_1904, struct buffer *text) {
    char spare[SPELLING_SIZE];
    /* Excel stores 0.1 as 0.10000000000000001 and 0.0625 as 6.25E-2, and shows 15 digits. */
    const bool noisy = strchr(stored, 'E') || (strchr(stored, '.') && strlen(stored) > 16 &&
                                               (strstr(stored, "000") || strstr(stored, "999")));
    double value;
    if ((style == STYLE_NUMBER && !noisy) || !number_scan(stored, '.', &value))
        buffer_text(text, stored);
    else if (style == STYLE_TIME && value >= 0 && value < LONGEST_DURATION)
        spell_time(value, text);
    /* Serial numbers count from 1900, which is wrongly taken for a leap year, or from 1904. */
    else if (style == STYLE_DATE || (style == STYLE_TIME && value > 0))
        buffer_text(text, date_spell(value - (from_1904 ? 24107 : 25569 - (value < 60)), spare));
    else if (style > STYLE_TIME && value >= 0 && value < 1e15 && value == floor(value))
        buffer_print(text, "%0*.0f", style, value);
    else
        buffer_print(text, "%.15g", value);
}
