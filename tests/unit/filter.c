/* Linked into every test: SAEP_TEST_FILTER='*threads*' runs only the cases so named. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

__attribute__((constructor)) static void set_filter(void) {
    cmocka_set_test_filter(getenv("SAEP_TEST_FILTER"));
}
