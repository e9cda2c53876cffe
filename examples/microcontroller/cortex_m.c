/* Starts a Cortex-M, and talks to the debugger or emulator by semihosting. */
#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

enum { WRITE_TEXT = 0x04, EXIT = 0x18, EXIT_SUCCEEDED = 0x20026, EXIT_FAILED = 0x20023 };

extern volatile uint32_t board_data[], board_zeros[], board_end[], board_first_values[];

static void ask_host(uintptr_t operation, uintptr_t argument) {
    register uintptr_t first __asm__("r0") = operation;
    register uintptr_t second __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(first) : "r"(second) : "memory");
}

void board_print(const char *text) {
    ask_host(WRITE_TEXT, (uintptr_t)text);
}

#ifdef __ARM_ARCH_6M__ /* the micro:bit's first timer, at 16 MHz */
void board_start_watch(void) {
    REGISTER(0x40008508) = 3; /* 32 bits */
    REGISTER(0x40008510) = 0; /* no prescaler */
    REGISTER(0x40008000) = 1; /* start */
    REGISTER(0x4000800c) = 1; /* clear */
}

uint32_t board_stop_watch(void) {
    REGISTER(0x40008040) = 1; /* capture */
    REGISTER(0x40008004) = 1; /* stop */
    return REGISTER(0x40008540);
}
#else /* the MPS2's first timer, which counts down at 25 MHz */
void board_start_watch(void) {
    REGISTER(0x40000008) = UINT32_MAX; /* reload */
    REGISTER(0x40000000) = 1;          /* start */
    REGISTER(0x40000004) = UINT32_MAX; /* value */
}

uint32_t board_stop_watch(void) {
    return UINT32_MAX - REGISTER(0x40000004);
}
#endif

static void fault(void) {
    ask_host(EXIT, EXIT_FAILED);
}

void board_reset(void) {
#ifdef __ARM_FP
    REGISTER(0xe000ed88) |= 0xfU << 20; /* CPACR: turn on the floating-point unit */
    __asm__ volatile("dsb\n\tisb" ::: "memory");
#endif
    for (volatile uint32_t *at = board_data; at < board_end; at++)
        *at = at < board_zeros ? board_first_values[at - board_data] : 0;
    ask_host(EXIT, main() == 0 ? EXIT_SUCCEEDED : EXIT_FAILED);
}

__attribute__((section(".vectors"), used)) static void (*const VECTORS[])(void) = {board_reset,
                                                                                   fault, fault};
