; compile: gfx1250 gfx1250+real-true16

; expect gfx1250: v_cvt_f16_fp8 v0, v0 byte_sel:3
; expect gfx1250+real-true16: v_cvt_f16_fp8 v0.l, v0 byte_sel:3
; at-most: 1
define half @shift_joins_the_selector(i32 %word) {
  %upper = lshr i32 %word, 16
  %result = call half @llvm.amdgcn.cvt.f16.fp8(i32 %upper, i32 1)
  ret half %result
}

; expect: s0 byte_sel:2
; at-most: 1
define half @uniform_byte(i32 inreg %word) {
  %result = call half @llvm.amdgcn.cvt.f16.bf8(i32 %word, i32 2)
  ret half %result
}

; 0x38 is 1 in E4M3.
; expect: 0x3c00
; reject: v_cvt
define half @folded() {
  %result = call half @llvm.amdgcn.cvt.f16.fp8(i32 14336, i32 1)
  ret half %result
}

; The clamp bit would select another format.
; expect: v_max_num_f16
define half @then_to_unit(i32 %word) {
  %wide = call half @llvm.amdgcn.cvt.f16.fp8(i32 %word, i32 0)
  %floor = call half @llvm.maxnum.f16(half %wide, half 0.0)
  %result = call half @llvm.minnum.f16(half %floor, half 1.0)
  ret half %result
}

; expect gfx1250+real-true16: v_cvt_pk_f16_bf8 v0, v0.h
; at-most gfx1250+real-true16: 1
define <2 x half> @upper_pair(<2 x i16> %words) {
  %upper = extractelement <2 x i16> %words, i32 1
  %result = call <2 x half> @llvm.amdgcn.cvt.pk.f16.bf8(i16 %upper)
  ret <2 x half> %result
}

; What an overflow gives is open, so it is left to the hardware.
; expect: v_cvt_pk_fp8_f16
define i16 @overflow_is_not_folded() {
  %result = call i16 @llvm.amdgcn.cvt.pk.fp8.f16(<2 x half> splat (half 1024.0))
  ret i16 %result
}

; expect gfx1250: v_cvt_sr_bf8_f16 v0, -v1, v2 byte_sel:1
; at-most: 1
define i32 @stochastic(i32 %old, half %value, i32 %seed) {
  %negated = fneg half %value
  %result = call i32 @llvm.amdgcn.cvt.sr.bf8.f16(half %negated, i32 %seed, i32 %old, i32 1)
  ret i32 %result
}

; expect: v_cvt_sr_pk_f16_f32 v0, v0, v1, v2
define <2 x half> @stochastic_pair(float %a, float %b, i32 %seed) {
  %result = call <2 x half> @llvm.amdgcn.cvt.sr.pk.f16.f32(float %a, float %b, i32 %seed)
  ret <2 x half> %result
}
