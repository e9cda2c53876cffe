/* The files of a folder or an archive, or one file, read in parallel whichever it is. */
#ifndef SAEP_IO_BYTES_COLLECTION_H
#define SAEP_IO_BYTES_COLLECTION_H

#include "base/run.h"
#include "io/bytes/stream.h"

enum collection_kind { COLLECTION_FILE, COLLECTION_FOLDER, COLLECTION_ARCHIVE };

struct collected {
    char *name;  /* the path within the collection, with "/" between its parts */
    void *note;  /* the visitor's own: `note_size` bytes, zeroed at first */
    bool wanted; /* by collection_visit */
    /* In an archive: */
    size_t position;      /* among the members */
    bool held;            /* whether its bytes are in memory, */
    size_t start, length; /* and where */
};

/* Called from any thread. If the file could not be opened, `stream` is NULL and `error` says why.
 * A failure ends the visit. */
typedef saep_status (*collection_visitor)(void *context, struct collected *file,
                                          struct stream *stream, saep_error *error);

struct collection {
    const char *path;
    struct run *run;
    size_t note_size;
    size_t hold_bytes; /* how much of an archive stays in memory, to spare reading it again */
    collection_visitor visitor;
    void *context;
    /* Filled by collection_open: */
    enum collection_kind kind;
    struct collected *files; /* in strcmp's order */
    size_t count, capacity;
    size_t strays; /* hidden files, the systems' own, and what is no ordinary file: not listed */
    struct buffer held;
};

/* Lists the files and visits each. Messages name the path. Close the collection either way. */
saep_status collection_open(struct collection *collection, saep_error *error);
void collection_close(struct collection *collection);

/* Visits the wanted files again, and leaves none wanted. */
saep_status collection_visit(struct collection *collection, saep_error *error);

/* Puts the file's whole path before the message. */
void collection_blame(const struct collection *collection, const struct collected *file,
                      saep_error *error);

/* For the two ways of listing. */
bool collection_is_stray(const char *name);
saep_status collection_add(struct collection *collection, const char *name, saep_error *error);
saep_status collection_list_folder(struct collection *collection, saep_error *error);

#endif
