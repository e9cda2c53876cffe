/* IDX, MNIST's format: two zeros, the type, the number of dimensions, then each dimension and the
 * items, all big-endian. */
#include "io/images/array.h"

enum { MAX_DIMENSIONS = 4, WORD = 4 };

/* By their codes. */
static const struct {
    char type;
    size_t size;
} types[] = {[0x08] = {'u', 1}, [0x09] = {'i', 1}, [0x0b] = {'i', 2},
             [0x0c] = {'i', 4}, [0x0d] = {'f', 4}, [0x0e] = {'f', 8}};

bool idx_recognise(const unsigned char *head, size_t length) {
    return length >= WORD && head[0] == 0 && head[1] == 0 && head[2] < COUNT_OF(types) &&
           types[head[2]].size && head[3] >= 1 && head[3] <= MAX_DIMENSIONS;
}

saep_status idx_parse_header(const unsigned char *head, size_t length, struct npy *items,
                             saep_error *error) {
    *items = (struct npy){types[head[2]].type, types[head[2]].size, .big_endian = true,
                          .dimensions = head[3], .start = WORD + (size_t)head[3] * WORD};
    if (length < items->start)
        return FAIL(error, SAEP_BAD_DATA, "it is truncated: it ends within its IDX header");
    for (int i = 0; i < items->dimensions; i++)
        items->shape[i] = bytes_integer(head + WORD + (size_t)i * WORD, WORD, true);
    return SAEP_OK;
}
