; compile: sm_90

; expect: add.rn.ftz.f32
define float @both_are_flushed(float %a, float %b) "denormal-fp-math-f32"="preserve-sign" {
  %r = fadd float %a, %b
  ret float %r
}

; The difference of two normal numbers must stay subnormal.
; expect: add.rn.f32
define float @only_operands_are_flushed(float %a, float %b) "denormal-fp-math-f32"="ieee,preserve-sign" {
  %r = fadd float %a, %b
  ret float %r
}
