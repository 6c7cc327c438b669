ENTRY(_start)
SECTIONS {
    . = 0x80000000;
    .text : { KEEP(*(.text.start)) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    /* QEMU is slow to write to a page that also holds code. */
    .data : ALIGN(4096) { *(.data .data.* .sdata .sdata.*) }
    .bss : ALIGN(4096) { *(.bss .bss.* .sbss .sbss.*) }
    _stack_top = ALIGN(16) + 256K;
    /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}
