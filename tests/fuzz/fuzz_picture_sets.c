/* Whole sets of pictures, in archives above all. An archive's checksums stop most changes to it, so
 * an input that begins with a line break lists members instead, and is packed here. */
#include "io/images/sets.h"
#include "packing.h"
#include "scratch.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void check(const struct pictures *pictures) {
    for (size_t i = 0; i < pictures->count; i++)
        if ((pictures->labels.rows && pictures->labels.rows != pictures->count) ||
            (pictures->names && !pictures->names[i]))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    struct buffer zip = {0};
    if (length && bytes[0] == '\n')
        pack_listed((struct span){(const char *)bytes + 1, length - 1}, &zip);
    else
        buffer_add(&zip, bytes, length);
    const char *path = scratch_file("data", zip.bytes, zip.length);
    buffer_free(&zip);
    for (int predicting = 0; predicting < 2; predicting++) {
        const struct picture_request request = {.test_only = predicting,
                                                .keep_corrupt = predicting,
                                                .hold_bytes = predicting ? 512 : 0};
        struct picture_set set;
        if (picture_set_read(NULL, path, &request, &set, NULL) == SAEP_OK) {
            check(&set.main);
            check(&set.test);
        }
        picture_set_free(&set);
    }
    return scratch_remove(NULL);
}
