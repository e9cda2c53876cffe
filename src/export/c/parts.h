/* The parts of the C export. Its source is constant tables and the few loops that walk them. */
#ifndef SAEP_EXPORT_C_PARTS_H
#define SAEP_EXPORT_C_PARTS_H

#include "base/buffer.h"
#include "model/model.h"

/* What the header says about the source. */
struct c_needs {
    size_t work_floats;
    size_t table_bytes;
};

saep_status c_header_write(const struct model *model, const char *prefix, struct c_needs needs,
                           struct buffer *header, saep_error *error);

/* The constants. */
saep_status c_tables_write(const struct model *model, struct buffer *source, struct c_needs *needs,
                           saep_error *error);

/* Refuses a model with a layer for which there is no code. */
saep_status c_code_check(const struct model *model, saep_error *error);

/* The functions: only those that the model uses, since compilers warn of the others. */
void c_code_write(const struct model *model, const char *prefix, struct buffer *source);

/* Such a model is run by a function of relative values, around which the usual one is built. */
bool c_has_origins(const struct schema *schema);

/* Adds `text`, with the prefix for each `$` and the prefix in capitals for each `@`. */
void c_add_template(struct buffer *out, const char *text, const char *prefix);

/* Adds a name from the data so that it can stand in a comment. */
void c_add_comment(struct buffer *out, const char *name);

static inline bool c_is_letter_or_digit(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

static inline char c_capital(char c) {
    return c >= 'a' && c <= 'z' ? (char)(c - 'a' + 'A') : c;
}

#endif
