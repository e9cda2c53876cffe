/* Starts QEMU's virt board, which loads the whole program into RAM. */
#include "board.h"

#include <stddef.h>

__asm__(".pushsection .start, \"ax\"\n"
        ".option push\n"
        ".option arch, +zicsr\n"
        "    la t0, 1f\n"
        "    csrw mtvec, t0\n"
        "    la sp, board_stack_top\n"
        "    call main\n"
        "    tail board_exit\n"
        "    .balign 4\n"
        "1:  li a0, 1\n" /* a fault */
        "    tail board_exit\n"
        ".option pop\n"
        ".popsection");

void board_exit(int status) {
    *(volatile uint32_t *)0x100000 = status == 0 ? 0x5555 : 0x13333;
}

void board_print(const char *text) {
    while (*text)
        *(volatile char *)0x10000000 = *text++;
}

static uint32_t started;

static uint32_t instructions(void) {
    uint32_t count;
    __asm__ volatile(".option push\n.option arch, +zicsr\ncsrr %0, minstret\n.option pop"
                     : "=r"(count));
    return count;
}

void board_start_watch(void) {
    started = instructions();
}

uint32_t board_stop_watch(void) {
    return instructions() - started;
}

/* There is no C library here, and a compiler may call these two for any code. */
void *memset(void *to, int value, size_t count) {
    for (volatile char *at = to; count > 0; count--)
        *at++ = (char)value;
    return to;
}

void *memcpy(void *to, const void *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}
