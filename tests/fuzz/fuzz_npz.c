/* The names and contents of an NPZ file's arrays, which are zipped here. */
#include "packing.h"
#include "table_accounts.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    struct buffer zip = {0};
    pack_listed((struct span){(const char *)bytes, length}, &zip);
    exercise_table(zip.bytes, zip.length);
    buffer_free(&zip);
    return 0;
}
