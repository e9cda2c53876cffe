/* What follows a LibSVM row with too many indexes for a column each. */
#include "io/tables/sparse.h"
#include "table_accounts.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    struct buffer file = {0};
    buffer_text(&file, "1");
    for (int i = 0; i <= WIDEST_DENSE; i++)
        buffer_print(&file, " %d:1", i);
    buffer_text(&file, "\n0 2:1\n");
    buffer_add(&file, bytes, length);
    exercise_table(file.bytes, file.length);
    buffer_free(&file);
    return 0;
}
