/* The little that a program needs of its board. cortex_m.c, riscv.c and avr.c each provide it. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

void board_print(const char *text);

/* A stopwatch. It counts cycles on AVR, instructions on RISC-V, and a timer's ticks on Cortex-M. */
void board_start_watch(void);
uint32_t board_stop_watch(void);

int main(void);

#endif
