; compile: gfx942 gfx1010 gfx1100 gfx1200 gfx1250

; expect: clamp
; at-most: 1
; run: 0.25, 3.0 -> 1.0
; run: nan, 1.0 -> 0.0
define float @sum_to_unit(float %a, float %b) {
  %sum = fadd float %a, %b
  %floor = call float @llvm.maxnum.f32(float %sum, float 0.0)
  %unit = call float @llvm.minnum.f32(float %floor, float 1.0)
  ret float %unit
}

; expect: v_pk_fma_f16 v0, v0, v1, v2 clamp
; at-most: 1
define <2 x half> @packed_to_unit(<2 x half> %a, <2 x half> %b, <2 x half> %c) {
  %sum = call <2 x half> @llvm.fma.v2f16(<2 x half> %a, <2 x half> %b, <2 x half> %c)
  %floor = call <2 x half> @llvm.maxnum.v2f16(<2 x half> %sum, <2 x half> <half 0.0, half undef>)
  %unit = call <2 x half> @llvm.minnum.v2f16(<2 x half> %floor, <2 x half> splat (half 1.0))
  ret <2 x half> %unit
}

; A NaN would pass the modifier. gfx12 has no such mode.
; reject gfx942 gfx1010 gfx1100: clamp
; expect gfx942 gfx1010: v_med3_f32
; expect gfx1200 gfx1250: clamp
define float @nan_passes(float %a, float %b) "amdgpu-dx10-clamp"="false" {
  %sum = fadd float %a, %b
  %floor = call float @llvm.maxnum.f32(float %sum, float 0.0)
  %unit = call float @llvm.minnum.f32(float %floor, float 1.0)
  ret float %unit
}

; In that mode the modifier is the clamp that keeps a NaN.
; expect gfx942 gfx1010 gfx1100: clamp
; reject gfx1200 gfx1250: clamp
; run: nan, 1.0 -> nan
define float @nan_is_kept(float %a, float %b) "amdgpu-dx10-clamp"="false" {
  %sum = fadd float %a, %b
  %floor = call float @llvm.maximum.f32(float %sum, float 0.0)
  %unit = call float @llvm.minimum.f32(float %floor, float 1.0)
  ret float %unit
}

; reject gfx942 gfx1010 gfx1100: clamp
; at-most: 2
define float @outside_ieee_mode(float %a, float %b) "amdgpu-ieee"="false" {
  %sum = fadd float %a, %b
  %floor = call float @llvm.maxnum.f32(float %sum, float 0.0)
  %unit = call float @llvm.minnum.f32(float %floor, float 1.0)
  ret float %unit
}

; expect: clamp
; at-most: 1
define double @promised_outside_ieee_mode(double %a, double %b) "amdgpu-ieee"="false" {
  %sum = fadd double %a, %b
  %cap = call nnan double @llvm.minnum.f64(double %sum, double 1.0)
  %unit = call nnan double @llvm.maxnum.f64(double %cap, double 0.0)
  ret double %unit
}

; This nesting turns a NaN into 1, and both the modifier and med3 give 0.
; reject: clamp
; reject: v_med3
; run: nan, 1.0 -> 1.0
define float @cap_first(float %a, float %b) {
  %sum = fadd float %a, %b
  %cap = call float @llvm.minnum.f32(float %sum, float 1.0)
  %unit = call float @llvm.maxnum.f32(float %cap, float 0.0)
  ret float %unit
}

; reject: clamp
; reject: v_med3
; run: 0.5 -> 0.0
define float @crossed(float %a) {
  %floor = call float @llvm.maxnum.f32(float %a, float 1.0)
  %unit = call float @llvm.minnum.f32(float %floor, float 0.0)
  ret float %unit
}

; The modifier turns -0 into +0.
; reject: clamp
; run: -1.0, 0.0 -> -0.0
define float @from_negative_zero(float %a, float %b) {
  %sum = fadd float %a, %b
  %floor = call float @llvm.maxnum.f32(float %sum, float -0.0)
  %unit = call float @llvm.minnum.f32(float %floor, float 1.0)
  ret float %unit
}
