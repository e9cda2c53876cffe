/* QEMU's virt board. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x80000000, LENGTH = 4M
    RAM (rw)   : ORIGIN = 0x80400000, LENGTH = 4M
}

SECTIONS {
    .text : { KEEP(*(.start)) *(.text* .rodata* .srodata*) } > FLASH
    .data : { *(.data* .sdata*) } > RAM
    .bss : { *(.bss* .sbss* COMMON) } > RAM
    board_stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
