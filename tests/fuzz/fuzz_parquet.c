/* What lies between a Parquet file's marks. Without DuckDB's library, it reaches only the refusal.
 */
#include "table_accounts.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    struct buffer file = {0};
    buffer_text(&file, "PAR1");
    buffer_add(&file, bytes, length);
    buffer_text(&file, "PAR1");
    exercise_table(file.bytes, file.length);
    buffer_free(&file);
    return 0;
}
