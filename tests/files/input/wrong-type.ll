; compile: sm_90
; error: wrong-type.ll:5:
; error: is used as i64
define i64 @f(i32 %a) {
  %r = add i64 %a, 1
  ret i64 %r
}
