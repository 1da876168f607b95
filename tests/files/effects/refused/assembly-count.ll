; compile: sm_90
; error: the constraints do not match
define i32 @f(i32 %x) {
  %r = call i32 asm "", "=r,r,r"(i32 %x)
  ret i32 %r
}
