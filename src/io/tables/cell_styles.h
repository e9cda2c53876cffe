/* How a workbook's number formats show a stored number. */
#ifndef SAEP_IO_TABLES_CELL_STYLES_H
#define SAEP_IO_TABLES_CELL_STYLES_H

#include "base/buffer.h"

/* A style above these is a count of digits to fill with zeros, as in postcodes. */
enum { STYLE_NUMBER, STYLE_DATE, STYLE_TIME };

char style_of_code(const char *code);
char style_of_standard(size_t id); /* the standard numbers its own formats */

/* Appends the number as a CSV file of the sheet would have it, but without rounding. */
void style_spell(char style, const char *stored, bool from_1904, struct buffer *text);

#endif
