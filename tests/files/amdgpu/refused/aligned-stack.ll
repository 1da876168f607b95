; compile: gfx1100
; error: a stack object aligned to over 16 bytes
define ptr addrspace(5) @line() {
  %line = alloca i32, align 64, addrspace(5)
  ret ptr addrspace(5) %line
}
