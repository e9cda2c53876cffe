/* Arm's MPS2 board, or an emulated micro:bit that was given as much memory. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    RAM (rw)   : ORIGIN = 0x20000000, LENGTH = 4M
}

ENTRY(board_reset)

SECTIONS {
    .text : {
        LONG(ORIGIN(RAM) + LENGTH(RAM)) /* the stack's top */
        KEEP(*(.vectors))
        *(.text* .rodata*)
        . = ALIGN(4);
    } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH
    .data : ALIGN(4) { board_data = .; *(.data*) . = ALIGN(4); } > RAM AT > FLASH
    .bss : { board_zeros = .; *(.bss* COMMON) . = ALIGN(4); board_end = .; } > RAM
    board_first_values = LOADADDR(.data);
}
