/* Pictures' labels while they are being read. */
#ifndef SAEP_DATA_IMAGES_LABEL_LIST_H
#define SAEP_DATA_IMAGES_LABEL_LIST_H

#include "data/cells/words.h"
#include "data/images/pictures.h"

/* Each distinct text is kept once. All zero is an empty list. */
struct label_list {
    struct words texts;
    uint32_t *labels;
    size_t count, capacity;
};

/* A byte that is not UTF-8, as in old folders' names, becomes \xNN. False if memory runs out. */
bool label_list_add(struct label_list *list, const char *text, size_t length);
void label_list_free(struct label_list *list);

/* Replaces the labels of `pictures`, whose count must be the list's. */
saep_status label_list_give(const struct label_list *list, struct pictures *pictures,
                            saep_error *error);

#endif
