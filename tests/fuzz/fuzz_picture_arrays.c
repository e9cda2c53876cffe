/* IDX, CIFAR's batches and NPY, as pictures or as labels. */
#include "io/images/array.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    struct stream *stream = NULL;
    struct picture_array array;
    struct pictures pictures = {.shape = {3, 5, length % 2 ? 3 : 1}};
    struct column labels = LABEL_COLUMN;
    if (stream_open_memory(bytes, length, &stream, NULL) == SAEP_OK &&
        array_read_header(stream, &array, NULL) == SAEP_OK && array.kind != ARRAY_OTHER) {
        const bool listed = array.kind == ARRAY_LABELS;
        const saep_status status =
            listed ? array_read_labels(stream, &array, &labels, NULL)
                   : array_read_pictures(NULL, stream, &array, &pictures, &labels, NULL);
        const size_t expected = array.label_bytes ? labels.rows : array.count;
        if (status == SAEP_OK && (listed ? labels.rows : pictures.count) != expected)
            abort();
    }
    stream_close(stream);
    pictures_free(&pictures);
    column_free(&labels);
    return 0;
}
