/* CIFAR's binary batches have no header. A record is a label (in CIFAR-100 a coarse one, then the
 * fine one) and the red, green and blue planes of 32 x 32 pixels. */
#include "io/images/array.h"

enum { SIDE = 32, PICTURE_BYTES = 3 * SIDE * SIDE };

/* Zeros and UTF-16 text would pass for labels; unlike pictures, they have 0 in every other byte. */
static bool half_is_zero(const unsigned char *head, size_t length) {
    for (size_t i = 0; i < length; i += 2)
        if (head[i] != 0)
            return false;
    return true;
}

static bool labels_fit(const unsigned char *head, size_t length, size_t label_bytes) {
    const size_t record = label_bytes + PICTURE_BYTES;
    if (length < HEAD_BYTES && (length == 0 || length % record != 0))
        return false;
    for (size_t at = 0; at + label_bytes <= length; at += record)
        if (label_bytes == 1 ? head[at] >= 10 : head[at] >= 20 || head[at + 1] >= 100)
            return false;
    return !half_is_zero(head, length);
}

void cifar_describe(const unsigned char *head, size_t length, struct picture_array *array) {
    array->label_bytes = labels_fit(head, length, 1) ? 1 : labels_fit(head, length, 2) ? 2 : 0;
    if (array->label_bytes)
        array->items =
            (struct npy){.type = 'u', .item_size = 1, .dimensions = 4, .shape = {0, 3, SIDE, SIDE}};
}

const char *cifar_names_file(const struct picture_array *array) {
    return array->label_bytes == 1 ? "batches.meta.txt" : "fine_label_names.txt";
}
