; compile: gfx1100

; The sign must fill the upper register.
; expect: v_ashrrev_i64 v[0:1], 16
define signext i48 @in_two_registers(i48 %a) {
  ret i48 %a
}
