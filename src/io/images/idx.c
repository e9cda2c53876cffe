/* IDX, MNIST's format: two zeros, the type, the number of dimensions, then each dimension and the
 * items, all big-endian. */
#include "io/images/array.h"

enum { MAX_DIMENSIONS = 4 };

static const struct idx_type {
    unsigned char code;
    char type;
    size_t size;
} types[] = {{0x08, 'u', 1}, {0x09, 'i', 1}, {0x0b, 'i', 2},
             {0x0c, 'i', 4}, {0x0d, 'f', 4}, {0x0e, 'f', 8}};

static const struct idx_type *find_type(const unsigned char *head) {
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (head[0] == 0 && head[1] == 0 && head[2] == types[i].code && head[3] >= 1 &&
            head[3] <= MAX_DIMENSIONS)
            return &types[i];
    return NULL;
}

bool idx_recognise(const unsigned char *head, size_t length) {
    return length >= 4 && find_type(head);
}

saep_status idx_read_header(struct stream *stream, struct picture_array *array, saep_error *error) {
    unsigned char word[4];
    TRY(stream_read_exactly(stream, word, sizeof word, error));
    const struct idx_type *type = find_type(word);
    if (!type)
        return FAIL(error, SAEP_BAD_DATA, "this is not an IDX file");
    struct npy *items = &array->items;
    *items = (struct npy){
        .type = type->type, .item_size = type->size, .big_endian = true, .dimensions = word[3]};
    for (int i = 0; i < items->dimensions; i++) {
        TRY(stream_read_exactly(stream, word, sizeof word, error));
        items->shape[i] = (size_t)word[0] << 24 | word[1] << 16 | word[2] << 8 | word[3];
    }
    return SAEP_OK;
}
