/* Every option, declared once: the parser, the help, the manual and Python all read this table. */
#ifndef SAEP_OPTIONS_TABLE_H
#define SAEP_OPTIONS_TABLE_H

#include "base/buffer.h"

enum option_type {
    OPTION_SWITCH,
    OPTION_INTEGER,
    OPTION_REAL,
    OPTION_BYTES,
    OPTION_CHOICE,
    OPTION_TEXT,
    OPTION_LIST,
    OPTION_PATH
};

/* The commands that take an option, and what else is true of it. */
enum {
    OF_FIT = 1 << 0,
    OF_PREDICT = 1 << 1,
    OF_EVALUATE = 1 << 2,
    OF_SHOW = 1 << 3,
    OF_EXPORT = 1 << 4,
    OF_PRUNE = 1 << 5,
    OF_COMPARE = 1 << 6,
    OF_INFO = 1 << 7,
    IN_HISTORY = 1 << 8,   /* it shapes the model in a way that the schema does not record */
    COMMAND_ONLY = 1 << 9, /* the library stores it for the program, and never reads it */
    ABOVE_LOW = 1 << 10    /* `low` itself is out of range */
};

struct option {
    const char *name;
    enum option_type type;
    unsigned flags;
    const char *value; /* what stands for the value in help; a choice's is its words, "a|b" */
    const char *help;
    const char *fallback;                 /* the default; NULL: none, or left to the search */
    double low, high;                     /* of a number */
    const char *(*choices)(size_t index); /* a module's own list, in place of words in `value` */
    const char *group;                    /* starts a new heading */
};

extern const struct option option_table[];
extern const size_t option_count;

/* NULL if there is none. `_` matches `-`. */
const struct option *option_find(const char *name);

/* Choice number `index`, which need not end with a 0; NULL past the last. */
const char *option_choice_at(const struct option *option, size_t index, size_t *length);

/* Checks `text`, and gives a number's or a switch's value or a choice's index. */
saep_status option_parse(const struct option *option, const char *text, double *value,
                         saep_error *error);

/* Reads a decimal number in the "C" locale, and gives what follows it; NULL if none is there. */
const char *option_scan_number(const char *text, double *value);

/* Fails with SAEP_BAD_USAGE, naming the nearest option. */
saep_status option_unknown(const char *name, saep_error *error);

struct preset_value {
    const char *option, *value;
};

struct preset {
    const char *name;
    const struct preset_value *values; /* up to a NULL option */
};

/* NULL past the last. */
const struct preset *preset_at(size_t index);
const char *preset_name(size_t index);

#endif
