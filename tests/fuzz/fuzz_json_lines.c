/* What follows the first object of JSON Lines or, in an odd length, of an array. */
#include "table_accounts.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    struct buffer file = {0};
    buffer_text(&file, length % 2 ? "[{\"x\":1,\"y\":0}," : "{\"x\":1,\"y\":0}\n");
    buffer_add(&file, bytes, length);
    exercise_table(file.bytes, file.length);
    buffer_free(&file);
    return 0;
}
