/* A workbook's XML parts. They are zipped here, as a checksum would stop every change to a zip. */
#include "packing.h"
#include "table_accounts.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    struct buffer zip = {0};
    pack_workbook((struct span){(const char *)bytes, length}, &zip);
    exercise_table(zip.bytes, zip.length);
    buffer_free(&zip);
    return 0;
}
