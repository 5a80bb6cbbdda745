// A library that carries a kernel which was compiled elsewhere.
__asm__(".section .rodata\n.balign 8\n.globl kernel\nkernel:\n.incbin \"cute_lineinfo.cubin\"\n");
