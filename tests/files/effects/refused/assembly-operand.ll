; compile: sm_90
; error: inline assembly has an unknown operand
define void @f(i32 %x) {
  call void asm "mov.b32 $1, $0;", "r"(i32 %x)
  ret void
}
