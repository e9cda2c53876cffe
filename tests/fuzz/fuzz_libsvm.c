/* What follows a LibSVM file's first lines. */
#include "table_accounts.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    struct buffer file = {0};
    buffer_text(&file, "1 1:0.5\n0 2:1\n");
    buffer_add(&file, bytes, length);
    exercise_table(file.bytes, file.length);
    buffer_free(&file);
    return 0;
}
