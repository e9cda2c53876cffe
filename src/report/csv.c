#include "report/csv.h"

#include "data/cells/numbers.h"

#include <math.h>
#include <string.h>

/* Signs alone, and signed numbers or amounts, are safe: "-1", "+", "-2.5e3", "-1,5%". */
bool csv_is_formula(const char *text) {
    if (*text == '\t' || *text == '\r')
        return true;
    text += strspn(text, " \n");
    if (*text == '=' || *text == '@')
        return text[1] != '\0';
    if ((*text != '+' && *text != '-') || !text[strspn(text, "+-")])
        return false;
    double value;
    const char *end = text[1] == '-' ? NULL : number_scan(text + 1, '.', &value);
    return !(end && !*end && isfinite(value)) && text[1 + strspn(text + 1, "0123456789.,%$ ")];
}

bool csv_write_field(const char *text, bool keep_formulas, saep_sink sink, void *user) {
    const bool guard = !keep_formulas && csv_is_formula(text);
    /* A spreadsheet may split on ; or a tab, and would then meet the start of a cell. */
    const bool quote = strpbrk(text, ",;\t\"\r\n") != NULL;
    if (quote)
        sink("\"", 1, user);
    if (guard)
        sink("'", 1, user);
    for (const char *mark; (mark = strchr(text, '"')); text = mark + 1) {
        sink(text, (size_t)(mark - text), user);
        sink("\"\"", 2, user);
    }
    sink(text, strlen(text), user);
    if (quote)
        sink("\"", 1, user);
    return guard;
}
