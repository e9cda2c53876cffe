/* Zip files for tests, from parts with "\f\f" between them. */
#ifndef SAEP_TESTS_PACKING_H
#define SAEP_TESTS_PACKING_H

#include "data/cells/spans.h"

/* The parts are an xlsx file's workbook, links, strings, styles and sheet. */
void pack_workbook(struct span parts, struct buffer *zip);

/* The parts are a member's name, then its contents, and so on. */
void pack_listed(struct span parts, struct buffer *zip);

#endif
