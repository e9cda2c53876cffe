/* What both libraries have: the version, and the memory that they hand out. */
#include <saep.h>
#include <stdlib.h>

const char *saep_version(void) {
    return SAEP_VERSION;
}

void saep_free(void *memory) {
    free(memory);
}
