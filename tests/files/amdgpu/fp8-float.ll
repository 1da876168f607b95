; compile: gfx942 gfx950 gfx1200 gfx1200+real-true16 gfx1250

; expect gfx942 gfx950: v_cvt_f32_fp8_sdwa v0, v0 src0_sel:BYTE_2
; expect gfx1200 gfx1250: v_cvt_f32_fp8 v0, v0 byte_sel:2
define float @third_byte(i32 %word) {
  %result = call float @llvm.amdgcn.cvt.f32.fp8(i32 %word, i32 2)
  ret float %result
}

; 0x40 is 1 with the bias of FNUZ, and 2 with OCP's.
; expect gfx942: v0, 1.0
; expect gfx950 gfx1200 gfx1250: v0, 2.0
define float @format_of_the_cpu() {
  %result = call float @llvm.amdgcn.cvt.f32.fp8(i32 64, i32 0)
  ret float %result
}

; expect gfx942 gfx950: v_cvt_pk_f32_bf8_sdwa v[0:1], v0 src0_sel:WORD_1
; expect gfx1200 gfx1250: v_cvt_pk_f32_bf8 v[0:1], v0 op_sel:[1,0]
; expect gfx1200+real-true16: v_cvt_pk_f32_bf8 v[0:1], v0.h
define <2 x float> @upper_pair(i32 %word) {
  %result = call <2 x float> @llvm.amdgcn.cvt.pk.f32.bf8(i32 %word, i1 true)
  ret <2 x float> %result
}

; expect gfx942 gfx950 gfx1200 gfx1250: v_cvt_pk_fp8_f32 v0, v1, v2 op_sel:[0,0,1]
; expect gfx1200+real-true16: v_cvt_pk_fp8_f32 v0.h, v1, v2
define i32 @into_upper_word(i32 %old, float %a, float %b) {
  %result = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %a, float %b, i32 %old, i1 true)
  ret i32 %result
}

; expect gfx942 gfx950: v_cvt_sr_bf8_f32 v0, v1, v2 op_sel:[0,0,1,0]
; expect gfx1200 gfx1250: v_cvt_sr_bf8_f32 v0, v1, v2 byte_sel:1
define i32 @stochastic(i32 %old, float %a, i32 %seed) {
  %result = call i32 @llvm.amdgcn.cvt.sr.bf8.f32(float %a, i32 %seed, i32 %old, i32 1)
  ret i32 %result
}
