; compile: gfx1200
; error: no-dominance.ll:10:
; error: does not dominate
define i32 @f(i1 %c, i32 %a) {
  br i1 %c, label %then, label %end
then:
  %r = add i32 %a, 1
  br label %end
end:
  ret i32 %r
}
