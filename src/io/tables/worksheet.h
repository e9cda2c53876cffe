/* Writes a workbook's sheet out as CSV, in which texts are quoted and stored numbers are not. */
#ifndef SAEP_IO_TABLES_WORKSHEET_H
#define SAEP_IO_TABLES_WORKSHEET_H

#include "io/bytes/xml.h"

/* What the sheets of a workbook share. */
struct worksheet_source {
    struct collection archive;
    size_t memory;               /* the most that the strings, or a sheet's rows, may take */
    struct buffer strings;       /* the shared ones, each followed by a 0 */
    struct buffer string_starts; /* of size_t */
    struct buffer styles;        /* a byte for each: see cell_styles.h */
    bool from_1904;
};

struct worksheet_text {
    struct buffer rows;
    size_t uncomputed; /* formulas without a stored result */
};

/* Free the rows after a failure too. */
saep_status worksheet_write(struct worksheet_source *source, const char *member,
                            struct worksheet_text *text, saep_error *error);

saep_status worksheet_check_size(const struct worksheet_source *source, const struct buffer *buffer,
                                 saep_error *error);

/* For a handler: collects the text in <t> or <v>, which may come in several runs. */
void worksheet_follow_text(struct xml *xml, const char *name, bool opens, bool *phonetic);

/* SIZE_MAX unless the text is a whole number. */
size_t worksheet_index(const char *text);

#endif
