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
    } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH
    .data : { *(.data*) } > RAM
    .bss : { board_zeros_start = .; *(.bss* COMMON) . = ALIGN(4); board_zeros_end = .; } > RAM
}

ASSERT(SIZEOF(.data) == 0, "cortex_m.c gives variables no value but 0: copy .data there")
