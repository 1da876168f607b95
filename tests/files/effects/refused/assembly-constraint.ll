; compile: sm_90
; error: unsupported: the constraint "n" for this i32
define void @f(i32 %x) {
  call void asm "", "n"(i32 %x)
  ret void
}
