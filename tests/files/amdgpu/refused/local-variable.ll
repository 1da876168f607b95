; compile: gfx1100
; error: unsupported: a variable in local memory
@tile = addrspace(3) global i32 poison

define i32 @read() {
  %value = load i32, ptr addrspace(3) @tile
  ret i32 %value
}
