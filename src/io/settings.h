/* How to read DATA. All zero detects everything. */
#ifndef SAEP_IO_SETTINGS_H
#define SAEP_IO_SETTINGS_H

#include "data/images/sizing.h"
#include "data/table/roles.h"

enum decimal_mark { DECIMAL_DETECT, DECIMAL_POINT, DECIMAL_COMMA };
enum header_rule { HEADER_DETECT, HEADER_YES, HEADER_NO };

struct read_settings {
    /* Known while reading, so that the columns they name keep their spelling. */
    struct roles roles;
    const struct schema *schema; /* optional: the model that the data is for */
    const char *labels;          /* a file with a label per row or picture */
    const char *sheet;           /* of a workbook: a name, or a position from 1 */
    const char *encoding;        /* of text files, as iconv names it; NULL: UTF-8 */
    const char *separator;       /* one character, "tab" or "space" */
    enum decimal_mark decimal;
    enum header_rule header;
    struct shape image; /* pictures are resized to this; parts that are 0 are chosen */
    size_t max_bytes;   /* the model's budgets, which may lower a size that is chosen */
    double max_latency_us;
    struct backbone_sizing backbone;
    bool signal;           /* arrays and tables hold signals */
    bool archive;          /* and are the UCR archive's, with the answer first */
    size_t window, stride; /* that recordings are cut by; or 0 */
    int rate;              /* of sound; or 0 */
    bool every_row;        /* rows go by their place, so blank ones and totals stay */
    bool drop_unlabelled;  /* for fitting: lets the data set borrow a table that has such rows */
};

#endif
