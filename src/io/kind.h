/* The kinds of data: how each is told from the others, read, and turned into a data set. */
#ifndef SAEP_IO_KIND_H
#define SAEP_IO_KIND_H

#include "io/load.h"

/* Each is NAME_kind, in its folder's kind.c. The first takes a folder whose names say nothing. */
#define DATA_KINDS(ROW)                                                                            \
    ROW(picture)                                                                                   \
    ROW(signal)                                                                                    \
    ROW(table)

/* Files of another kind outweigh a table beside them from 1 on, and train.csv from this on. */
enum { DECISIVE_WEIGHT = 20 };

struct data_source;

enum wanted_parts {
    FIRST_PART,
    BOTH_PARTS,
    TEST_PART,      /* or the only one */
    PART_TO_PREDICT /* likewise, with a row for each file that cannot be read */
};

struct raw_facts {
    const struct data_kind *kind; /* NULL for a part that is absent */
    size_t rows;
    char *const *files;         /* optional: each row's */
    const bool *unreadable;     /* optional: see struct block */
    const struct table *beside; /* optional: columns that go beside the predictions */
};

struct data_kind {
    const char *name;    /* for messages */
    const char *refusal; /* what a model of this kind says of other data */
    const char
        *text_extension; /* of its own text format, which any encoding may disguise; or NULL */
    struct raw_facts (*facts)(const struct raw *raw); /* all zero for another kind's */
    bool (*feeds)(const struct schema *schema);
    /* Not for tables, which are all else: a file by its head, and by its name within a folder or an
     * archive. A folder that is not listed has a slash at its end. */
    bool (*recognise)(const unsigned char *head, size_t length);
    size_t (*weigh)(const char *name);

    /* Into zeroed parts, which the caller frees in any case. Only BOTH_PARTS needs the second. */
    saep_status (*load)(struct data_source *source, const struct read_settings *settings,
                        enum wanted_parts wanted, struct raw *parts, saep_error *error);

    /* As raw_pool, raw_infer and raw_encode, which check the kinds and clean up. */
    saep_status (*pool)(struct raw *raw, const struct raw *more, saep_error *error);
    saep_status (*infer)(const struct raw *raw, const struct roles *roles, struct run *run,
                         struct schema *schema, struct dataset *dataset, saep_error *error);
    saep_status (*encode)(const struct raw *raw, const struct schema *schema,
                          const struct roles *roles, enum purpose purpose, struct run *run,
                          struct dataset *dataset, saep_error *error);
};

#define DECLARE_KIND(name) extern const struct data_kind name##_kind;
#define NUMBER_KIND(name) name##_number,
DATA_KINDS(DECLARE_KIND)
enum { DATA_KINDS(NUMBER_KIND) KIND_COUNT };
extern const struct data_kind *const data_kinds[KIND_COUNT];

/* Refuses data of another kind than the model reads. */
saep_status kind_check(const struct data_kind *kind, const struct schema *schema,
                       saep_error *error);

struct raw_facts raw_facts(const struct raw *raw);

struct role_columns;

/* The labels and weights of signals or pictures. A detector needs no labels. */
saep_status raw_find_roles(const struct raw *raw, enum task task, struct role_columns *named,
                           saep_error *error);

#endif
