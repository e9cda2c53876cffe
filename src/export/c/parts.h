/* The parts of the C export. Its source is constant tables, and the files of runtime/ that walk
 * them. */
#ifndef SAEP_EXPORT_C_PARTS_H
#define SAEP_EXPORT_C_PARTS_H

#include "base/buffer.h"
#include "data/cells/spans.h"
#include "export/integer/integer.h"
#include "model/model.h"

enum { MOST_RUNTIME_FILES = 128 };

/* One export in the making. */
struct c_export {
    const struct model *model;
    const char *prefix;
    bool has_origins; /* then it has a function of relative values, inside the usual one */
    struct buffer *source, *header;
    bool allocates;                  /* its arrays, under an operating system */
    size_t work_floats, table_bytes; /* for the header to tell */
    struct program program;          /* of an integer export, */
    struct footprint footprint;      /* which the header tells too */
    bool added[MOST_RUNTIME_FILES];
};

/* Both texts, in integers if the model asks for that. Free them after a failure too. */
saep_status c_export_texts(const struct model *model, const char *prefix, const char *header_name,
                           struct buffer *source, struct buffer *header, saep_error *error);

/* Adds the runtimes' file of this stem, once, after those that it includes. False if there is none.
 */
bool c_add_file(struct c_export *export, const char *stem);

/* Chooses the stack or the heap for arrays of so many bytes in all, before any file borrows one. */
void c_choose_room(struct c_export *export, size_t bytes);

/* The source has the tables within it, and must come before the header. It refuses a layer that the
 * runtime lacks. */
saep_status c_write_source(struct c_export *export, saep_error *error);
saep_status c_write_integer_source(struct c_export *export, saep_error *error);
saep_status c_write_tables(struct c_export *export, saep_error *error);
void c_write_header(struct c_export *export);
void c_describe_integers(const struct c_export *export);
void c_declare_integers(const struct c_export *export);

static inline const char *c_input_parameters(const struct model *model) {
    return model->features.count         ? "const float *numbers, const char *const *categories"
           : model->schema.signal.length ? "const float *samples"
                                         : "const unsigned char *pixels";
}

static inline bool c_has_hard_activations(const struct network *network) {
    bool any = false;
    for (int i = 0; i < network->layer_count; i++)
        any |= network->layers[i].activation >= ACTIVATION_RELU6;
    return any;
}

/* ---- text.c ---- */

/* Adds `text` with _ for all but letters and digits, and `model_` before it unless `may_begin`. */
void c_add_identifier(struct buffer *out, const char *text, size_t length, bool may_begin);

/* A compiler takes a hundred bytes of memory for each number in a list, and few for each in a
 * string. But C99 promises only short strings, so they are for arrays from this length on. */
enum { LEAST_STRING_BYTES = 1 << 20 };

/* Defines the array `static const DECLARATION[]`, which gains a 0 at its end. */
void c_add_string_array(struct buffer *out, const char *declaration, const void *bytes,
                        size_t count);

void c_describe_needs(const struct c_export *export); /* leaves its last line open */

/* Adds the text, with the prefix in place of each `model_`, and in capitals of `MODEL_`. */
void c_add_prefixed(struct buffer *out, const char *text, const char *prefix);

/* Prints to the header. The prefix goes into the format only, so names from the data stay as they
 * are. */
PRINTF_LIKE(2, 3) void c_print(const struct c_export *export, const char *format, ...);

void c_add_capitals(struct buffer *out, const char *text);

/* Adds a name from the data so that it can stand in a comment. */
void c_add_comment(struct buffer *out, const char *name);

static inline bool c_is_letter_or_digit(char c) {
    return is_letter(c) || is_digit(c);
}

#endif
