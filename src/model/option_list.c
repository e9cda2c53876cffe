#include "model/option_list.h"

#include "base/memory.h"

#include <string.h>

bool option_list_add(struct option_list *list, const char *name, const char *value) {
    if (!memory_reserve(&list->items, &list->capacity, list->count + 1, sizeof *list->items))
        return false;
    struct option_value *item = &list->items[list->count++];
    *item = (struct option_value){text_copy(name), text_copy(value)};
    return item->name && item->value;
}

const char *option_list_find(const struct option_list *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return list->items[i].value;
    return NULL;
}

saep_status option_list_copy(const struct option_list *list, struct option_list *copy,
                             saep_error *error) {
    for (size_t i = 0; i < list->count; i++)
        if (!option_list_add(copy, list->items[i].name, list->items[i].value))
            return FAIL_MEMORY(error);
    return SAEP_OK;
}

void option_list_free(struct option_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].name);
        free(list->items[i].value);
    }
    free(list->items);
    *list = (struct option_list){0};
}
