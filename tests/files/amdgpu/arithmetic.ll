; compile: gfx942 gfx1010 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

; expect: v_pk_sub_i16 v0, v0, v1 clamp
define <2 x i16> @packed_saturation(<2 x i16> %a, <2 x i16> %b) {
  %result = call <2 x i16> @llvm.ssub.sat.v2i16(<2 x i16> %a, <2 x i16> %b)
  ret <2 x i16> %result
}

; expect: v0, v1, v0 op_sel:[0,1] op_sel_hi:[1,0]
; at-most: 1
define <2 x half> @swapped_lanes(<2 x half> %a, <2 x half> %b) {
  %swapped = shufflevector <2 x half> %a, <2 x half> poison, <2 x i32> <i32 1, i32 0>
  %result = fmul <2 x half> %swapped, %b
  ret <2 x half> %result
}

; The literal comes first, where the short encoding has it.
; expect: u32 v0, 0x12345, v0
; at-most: 1
define i32 @literal_first(i32 %a) {
  %result = add i32 %a, 74565
  ret i32 %result
}

; The opposite test puts the register in the arm that the short encoding has for it.
; expect: v_cmp_nlt_f32 vcc
; expect: v_cndmask_b32 v0, 2.0, v2, vcc
define float @constant_if_less(float %a, float %b, float %c) {
  %less = fcmp olt float %a, %b
  %result = select i1 %less, float 2.0, float %c
  ret float %result
}

; expect: s_mul_i32
; reject: v_mul
define i32 @uniform_part(i32 inreg %a, i32 inreg %b, i32 %c) {
  %product = mul i32 %a, %b
  %mixed = xor i32 %product, %a
  %result = sub i32 %c, %mixed
  ret i32 %result
}

; gfx9 reads one scalar register at most.
; at-most gfx942: 2
; reject gfx942: v0, s0, s1
; at-most gfx1010 gfx1100 gfx1200 gfx1250: 1
define float @two_scalars(float inreg %a, float inreg %b, float %c) {
  %result = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %result
}

; expect gfx1100 gfx1200 gfx1250: :: v_dual_
; reject gfx942 gfx1010 gfx1100+wavefrontsize64: v_dual
define <2 x float> @independent(<2 x float> %a, <2 x float> %b) {
  %result = fadd <2 x float> %a, %b
  ret <2 x float> %result
}

; The second reads what the first writes.
; reject: v_dual
define float @dependent(float %a, float %b, float %c) {
  %product = fmul float %a, %b
  %result = fadd float %product, %c
  ret float %result
}

; expect: v_div_fixup_f32 v0
; reject: s_denorm_mode
; at-most: 11
define float @quotient(float %a, float %b) {
  %result = fdiv float %a, %b
  ret float %result
}

; expect gfx942: s_setreg_imm32_b32
; expect gfx1010 gfx1100 gfx1200 gfx1250: s_denorm_mode 15
; expect gfx1010 gfx1100 gfx1200 gfx1250: s_denorm_mode 12
define float @flushed_quotient(float %a, float %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %result = fdiv float %a, %b
  ret float %result
}

; A mask that lives across a division stays out of vcc.
; expect: v_cmp_lt_f32 s
define float @mask_across_division(float %a, float %b) {
  %less = fcmp olt float %a, %b
  %above = select i1 %less, float %a, float 2.0
  %ratio = fdiv float %above, %b
  %result = select i1 %less, float %ratio, float %b
  ret float %result
}

; reject: v_mul_hi_u32
; run: 65535, 255 -> 257
define i16 @small_quotient(i16 %a, i16 %b) {
  %result = udiv i16 %a, %b
  ret i16 %result
}

; expect: v_mul_hi_u32
; run: -7, 2 -> -3
define i32 @word_quotient(i32 %a, i32 %b) {
  %result = sdiv i32 %a, %b
  ret i32 %result
}

; at-most: 70
; run: -1, 3 -> 0x5555555555555555
define i64 @long_quotient(i64 %a, i64 %b) {
  %result = udiv i64 %a, %b
  ret i64 %result
}

; The low word is folded into a sticky bit, so that only the second conversion rounds.
; expect: v_min_u32
; run: 0x3ff0020000000001 -> 0x3c01
define half @narrowed_once(double %a) {
  %result = fptrunc double %a to half
  ret half %result
}

; An inline 4.0 would give a select the low bits of a float.
; expect: 0x4400
; reject: 4.0
define <2 x half> @constant_lanes(<2 x half> %a, <2 x half> %b) {
  %less = fcmp olt <2 x half> %a, %b
  %result = select <2 x i1> %less, <2 x half> splat (half 4.0), <2 x half> %b
  ret <2 x half> %result
}
