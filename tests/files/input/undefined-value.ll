; compile: hexagonv75
; error: undefined-value.ll:6:20
; error: not defined
; error: %r = add i32 %a, %missing
define i32 @f(i32 %a) {
  %r = add i32 %a, %missing
  ret i32 %r
}
