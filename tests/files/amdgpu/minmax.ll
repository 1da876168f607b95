; compile: gfx942 gfx950 gfx1030 gfx1100 gfx1200 gfx1250

; expect gfx942 gfx1030: v_med3
; expect: -v0, -2.0
; at-most: 1
define float @between_bounds(float %x) {
  %negated = fneg float %x
  %floor = call float @llvm.maxnum.f32(float %negated, float -2.0)
  %result = call float @llvm.minnum.f32(float %floor, float 4.0)
  ret float %result
}

; Whether med3 gives -0 or +0 for (-0, -1, +0) is open.
; reject gfx942 gfx1030: v_med3_f32 v0, v0
; reject: v_med3_num_f32 v0, v0
; run: -0.0 -> -0.0
define float @up_to_zero(float %x) {
  %sum = fmul float %x, 3.0
  %floor = call float @llvm.maxnum.f32(float %sum, float -1.0)
  %result = call float @llvm.minnum.f32(float %floor, float 0.0)
  ret float %result
}

; reject: v_med3
; expect gfx1100 gfx1200 gfx1250: v_maxmin
define float @unknown_bounds(float %x, float %low, float %high) {
  %floor = call float @llvm.maxnum.f32(float %x, float %low)
  %result = call float @llvm.minnum.f32(float %floor, float %high)
  ret float %result
}

; expect: v_max3
; expect: |v1|
; at-most: 1
define float @greatest_of_three(float %a, float %b, float %c) {
  %size = call float @llvm.fabs.f32(float %b)
  %first = call float @llvm.maxnum.f32(float %a, float %size)
  %result = call float @llvm.maxnum.f32(float %first, float %c)
  ret float %result
}

; expect gfx950 gfx1200 gfx1250: v_minimum3_f32
; at-most gfx950 gfx1200 gfx1250: 1
; expect gfx942 gfx1030 gfx1100: v_cmp
; run: 1.0, nan, 2.0 -> nan
define float @least_or_nan(float %a, float %b, float %c) {
  %first = call float @llvm.minimum.f32(float %a, float %b)
  %result = call float @llvm.minimum.f32(float %first, float %c)
  ret float %result
}

; In IEEE mode a signalling NaN would win, so each operand is quieted first.
; expect gfx942 gfx1030: v_max_f32 v1, v1, v1
; at-most gfx1200 gfx1250: 1
; run: snan, 2.0 -> 2.0
define float @skips_signalling(float %a, float %b) {
  %result = call float @llvm.minimumnum.f32(float %a, float %b)
  ret float %result
}

; Outside IEEE mode a maximum does not quiet.
; reject gfx942 gfx1030 gfx1100: v_max
; expect gfx1200 gfx1250: v_max_num_f32 v0, v0, v0
define float @quieted(float %a) "amdgpu-ieee"="false" {
  %result = call float @llvm.canonicalize.f32(float %a)
  ret float %result
}

; expect gfx1250: v_pk_max3_num_f16
; at-most: 2
define <2 x half> @packed_greatest(<2 x half> %a, <2 x half> %b, <2 x half> %c) {
  %first = call <2 x half> @llvm.maxnum.v2f16(<2 x half> %a, <2 x half> %b)
  %result = call <2 x half> @llvm.maxnum.v2f16(<2 x half> %first, <2 x half> %c)
  ret <2 x half> %result
}

; expect gfx942 gfx1030: v_med3_i32 v0, v0, -5, 40
; at-most: 1
; run: 100 -> 40
define i32 @integer_bounds(i32 %x) {
  %cap = call i32 @llvm.smin.i32(i32 %x, i32 40)
  %result = call i32 @llvm.smax.i32(i32 %cap, i32 -5)
  ret i32 %result
}

; reject: v_med3
; run: -1 -> 40
define i32 @mixed_orders(i32 %x) {
  %floor = call i32 @llvm.smax.i32(i32 %x, i32 -5)
  %result = call i32 @llvm.umin.i32(i32 %floor, i32 40)
  ret i32 %result
}

; expect gfx1250: v_add_max_i32
define i32 @saturating_sum_or_more(i32 %a, i32 %b, i32 %c) {
  %sum = call i32 @llvm.sadd.sat.i32(i32 %a, i32 %b)
  %result = call i32 @llvm.smax.i32(i32 %sum, i32 %c)
  ret i32 %result
}

; reject: v_add_max
; run: 2147483647, 1, 0 -> 0
define i32 @wrapping_sum_or_more(i32 %a, i32 %b, i32 %c) {
  %sum = add i32 %a, %b
  %result = call i32 @llvm.smax.i32(i32 %sum, i32 %c)
  ret i32 %result
}
