; compile: gfx1100 sm_90
; error: unknown-space.ll:6:
; error: `load.i32.i64` with these operands
define i32 @f(ptr addrspace(77) %p, i32 %i) {
  %at = getelementptr i32, ptr addrspace(77) %p, i32 %i
  %x = load i32, ptr addrspace(77) %at
  ret i32 %x
}
