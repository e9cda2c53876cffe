/* Finding a table's columns by the names that users and models give. */
#ifndef SAEP_DATA_TABLE_NAMES_H
#define SAEP_DATA_TABLE_NAMES_H

#include "base/run.h"
#include "data/schema.h"
#include "data/table/table.h"

#define UNNAMED_PREFIX "column_"

/* "id", "user_id", "PassengerId" and their like. */
bool name_is_identifier(const char *name);

/* Whether any word of a name, or its last, is in the list, which ends with NULL. Words end at what
 * is not a letter, and before a capital that follows a small letter. */
bool name_has_word(const char *name, const char *const *words);
bool name_ends_in(const char *name, const char *const *words);

struct name_index {
    const struct table *table;
    struct words exact, folded;
    size_t *owners; /* of each folded name: a column, or SIZE_MAX if several share it */
};

/* Free the index after a failure too. */
saep_status name_index_build(const struct table *table, struct name_index *index,
                             saep_error *error);
void name_index_free(struct name_index *index);

/* By the exact name, or else forgiving case, accents, spaces and underscores; NULL if there is
 * none. */
struct column *name_index_find(struct name_index *index, const char *name);

/* As a user gives it: also by position from 1, or as "first" or "last". */
struct column *name_index_choose(struct name_index *index, const char *name);

/* Fails with "`what` 'name': no such column", and the nearest names. */
saep_status name_index_refuse(const struct name_index *index, const char *what, const char *name,
                              saep_status status, saep_error *error);

/* columns[input] is NULL where the table lacks it. Without names, position decides. */
saep_status name_index_match(struct name_index *index, const struct schema *schema,
                             struct column **columns, saep_error *error);

/* The items of "a,b" or "\"a,b\",c", trimmed and without repeats. Free them after a failure too. */
saep_status list_parse(const char *list, struct words *items, saep_error *error);

/* Appends an item as list_parse reads it. */
void list_add(struct buffer *list, const char *item);
/* As list_parse, but a list that is a column's whole name is that column. */
saep_status name_index_list(struct name_index *index, const char *list, struct words *items,
                            saep_error *error);

/* "a, b, c and 7 more", for messages. */
struct listing {
    struct buffer text;
    size_t count, shown;
};

void listing_add(struct listing *listing, const char *name, size_t most_bytes);
const char *listing_text(struct listing *listing); /* once */

static inline void listing_free(struct listing *listing) {
    buffer_free(&listing->text);
}

static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

#endif
