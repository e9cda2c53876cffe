/* Which texts spell the same value. */
#ifndef SAEP_DATA_CELLS_SPELLINGS_H
#define SAEP_DATA_CELLS_SPELLINGS_H

#include "data/cells/words.h"

/* Each forgives more than the one before. */
enum likeness {
    ALIKE_FORMS, /* FOLD_FORM; 1.0 and TRUE are 1 */
    ALIKE_CASES, /* but "a" and "A" are letters of an alphabet */
    ALIKE_VALUES /* 00501 is 501, and yes is true */
};

/* Some texts in groups, which are numbered as they come. */
struct spellings {
    enum likeness likeness;
    bool truths;        /* all the texts are yes, no or their like */
    struct words keys;  /* one for each group */
    uint32_t *group_of; /* [text] */
    uint32_t *firsts;   /* [group] its first text */
};

/* In any case, unless `exact_case` or the texts are codes whose case has a meaning. Texts whose
 * count is 0 are passed over; `counts` may be NULL. False if memory runs out; free it either way.
 */
bool spellings_group(const struct words *texts, const uint32_t *counts, bool exact_case,
                     struct spellings *groups);
void spellings_free(struct spellings *groups);

/* Looks texts up among distinct levels or classes: as spelled, and then ever more forgivingly. */
struct matcher {
    bool exact_case, by_value; /* set beforehand; the second allows ALIKE_VALUES */
    bool decimal_comma;        /* of the texts that are looked up */
    struct words texts;
    struct spellings steps[ALIKE_VALUES + 1];
};

/* Each is called once. False if memory runs out; free the matcher either way. */
bool matcher_add_all(struct matcher *matcher, char *const *texts, size_t count);
bool matcher_finish(struct matcher *matcher); /* where the caller has filled `texts` */

/* The index among the texts, or NO_WORD. */
uint32_t matcher_find(const struct matcher *matcher, const char *text);
void matcher_free(struct matcher *matcher);

#endif
