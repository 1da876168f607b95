; compile: gfx1200 sm_90

; expect: fma
define float @contracted(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %r = fsub contract float %c, %product
  ret float %r
}

; reject: fma
define float @one_flag_is_not_enough(float %a, float %b, float %c) {
  %product = fmul float %a, %b
  %r = fadd contract float %product, %c
  ret float %r
}

; reject: min
define i32 @range_is_a_fact(i32 noundef range(i32 0, 100) %x) {
  %r = call i32 @llvm.smin.i32(i32 %x, i32 200)
  ret i32 %r
}

; Freezing the poison of a broken promise gives any value, so the bound is needed.
; expect: min
define i32 @range_without_noundef_is_none(i32 range(i32 0, 100) %x) {
  %frozen = freeze i32 %x
  %r = call i32 @llvm.smin.i32(i32 %frozen, i32 200)
  ret i32 %r
}
