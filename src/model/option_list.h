/* The options that decided a result, spelled as the command takes them. */
#ifndef SAEP_MODEL_OPTION_LIST_H
#define SAEP_MODEL_OPTION_LIST_H

#include "base/status.h"

/* No option, but it is stored among them, and reports leave it out: see search/designs.h. */
#define DESIGNS_OPTION "designs"

struct option_list {
    struct option_value {
        char *name, *value;
    } * items;
    size_t count, capacity;
};

bool option_list_add(struct option_list *list, const char *name, const char *value); /* copies */
const char *option_list_find(const struct option_list *list, const char *name);      /* or NULL */
saep_status option_list_copy(const struct option_list *list, struct option_list *copy,
                             saep_error *error);
void option_list_free(struct option_list *list);

#endif
