; compile: gfx1100 gfx1200 gfx1100+wavefrontsize64

; The sum and the difference only pair if their results lie in different banks.
; at-most gfx1100 gfx1200: 3
; reject gfx1100+wavefrontsize64: v_dual
; run: 3.0, 1.0 -> 2.0
; run: -3.0, 1.0 -> -2.0
define float @both_pairs(float %x, float %t) {
  %less = fsub float %x, %t
  %above = call float @llvm.maxnum.f32(float %less, float 0.0)
  %more = fadd float %x, %t
  %below = call float @llvm.minnum.f32(float %more, float 0.0)
  %r = fadd float %above, %below
  ret float %r
}

; The constant must not take the register that the sum reads.
; at-most gfx1100 gfx1200: 2
; run: 100, 100 -> 127
define i32 @constant_beside_a_sum(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %floored = call i32 @llvm.smax.i32(i32 %sum, i32 -128)
  %r = call i32 @llvm.smin.i32(i32 %floored, i32 127)
  ret i32 %r
}

; expect: fmac_f32
; run: 2.0, 3.0, 4.0 -> 20.0
define float @addend_is_overwritten(float %a, float %b, float %c) {
  %sum = call float @llvm.fma.f32(float %b, float %a, float %c)
  %r = fmul float %sum, 2.0
  ret float %r
}

; What all lanes share stays on the scalar unit.
; expect: s_max_i32
; expect gfx1200: s_min_num_f32
; run: 4, 9, 1.0, 2.0, 1 -> 0x3f80000a
define i32 @shared_values(i32 inreg %a, i32 inreg %b, float inreg %x, float inreg %y, i32 %own) {
  %greatest = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  %least = call float @llvm.minnum.f32(float %x, float %y)
  %bits = bitcast float %least to i32
  %shared = or i32 %greatest, %bits
  %r = add i32 %shared, %own
  ret i32 %r
}
