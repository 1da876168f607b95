; compile: hexagonv75
; error: cut-short.ll:5:
; error: expected
define i32 @f(i32 %a) {
  %r = add i32 %a,
