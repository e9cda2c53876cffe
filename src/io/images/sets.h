/* Reads any data that is pictures: IDX, CIFAR's batches, NPY and picture files, alone or in a
 * folder or an archive. */
#ifndef SAEP_IO_IMAGES_SETS_H
#define SAEP_IO_IMAGES_SETS_H

#include "data/images/pictures.h"

struct picture_request {
    /* Pictures are resized once, as they are read, so predicting must pass the model's shape. */
    struct picture_sizing sizing;
    struct pixel_range range; /* the model's, beside its shape; otherwise one is chosen */
    bool test_only;           /* where there are two parts, read only the second */
    bool keep_corrupt; /* keep a marked row for each, to predict; otherwise skip them. Both warn */
    bool labels_apart; /* they come from a file, so no folder need be a class */
    size_t hold_bytes; /* how much of an archive may stay in memory; 0: a default */
};

struct picture_set {
    struct pictures main; /* the training part, the only part, or with `test_only` the test part */
    struct pictures test; /* of the same shape; its count is 0 where there is no second part */
};

/* Whether a file is pictures, by its first bytes once decompressed: give it 64 KiB, or the whole of
 * a shorter file. True of picture files, IDX, CIFAR and NPY of three or four dimensions. Folders,
 * and archives that are neither a workbook nor hold a table, go to picture_set_read unasked. */
bool picture_set_recognises(const void *head, size_t length);

saep_status picture_set_read(struct run *run, const char *path,
                             const struct picture_request *request, struct picture_set *set,
                             saep_error *error);
void picture_set_free(struct picture_set *set);

/* For --labels: an array of labels, as `pictures`' own. */
saep_status picture_labels_read(const char *path, struct pictures *pictures, saep_error *error);

#endif
