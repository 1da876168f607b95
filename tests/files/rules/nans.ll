; compile: gfx1100 gfx1200 hexagonv75 sm_90

; expect gfx1100: v_add_f32
; at-most gfx1100: 7
; at-most gfx1200: 2
; run: 1.0, 2.0, 5.0, 4.0, 3.0 -> 5.0
; run: 1.0, 2.0, 5.0, nan, 3.0 -> nan
; run: -inf, 2.0, inf, -inf, inf -> inf
define float @tree_of_five(float %a, float %b, float %c, float %d, float %e) {
  %ab = call float @llvm.maximum.f32(float %a, float %b)
  %cd = call float @llvm.maximum.f32(float %c, float %d)
  %four = call float @llvm.maximum.f32(float %ab, float %cd)
  %r = call float @llvm.maximum.f32(float %four, float %e)
  ret float %r
}

; The NaN that comes first leaves with its own bits.
; at-most gfx1100: 4
; at-most gfx1200: 3
; run: 0x7f800001, 0x7fc00002 -> 0x7f800001
; run: 1.0, 0x7f800002 -> 0x7f800002
; run: 0.0, -0.0 -> 0.0
; run: -0.0, 0.0 -> 0.0
; run: inf, 1.0 -> inf
define float @first_nan_or_greatest(float %a, float %b) {
  %greatest = call float @llvm.maxnum.f32(float %a, float %b)
  %b.nan = fcmp uno float %b, %b
  %inner = select i1 %b.nan, float %b, float %greatest
  %a.nan = fcmp uno float %a, %a
  %r = select i1 %a.nan, float %a, float %inner
  ret float %r
}

; at-most gfx1100: 2
; run: nan -> nan
; run: -0.0 -> 0.0
; run: 3.0 -> 3.0
define float @bound_that_nothing_uses(float %x) {
  %r = call float @llvm.maximum.f32(float %x, float 0.0)
  ret float %r
}

; expect gfx1100: v_max3_f32
; at-most gfx1100: 1
; run: snan -> 2.0
define float @quieted_in_the_same_step(float %x) {
  %r = call float @llvm.maximumnum.f32(float %x, float 2.0)
  ret float %r
}

; A sum is never a signalling NaN.
; reject gfx1100: v_max3_f32
; at-most gfx1100: 2
define float @sum_needs_no_quieting(float %a, float %b) {
  %sum = fadd float %a, %b
  %r = call float @llvm.maximumnum.f32(float %sum, float 2.0)
  ret float %r
}

; expect gfx1100: clamp
; at-most gfx1100: 1
define double @both_steps_skip(double %x) {
  %floored = call double @llvm.maxnum.f64(double %x, double 0.0)
  %r = call double @llvm.minnum.f64(double %floored, double 1.0)
  ret double %r
}

; The first step has another user, who must see the same value.
; reject gfx1100: clamp
define double @first_step_is_shared(double %x) {
  %floored = call double @llvm.maxnum.f64(double %x, double 0.0)
  %capped = call double @llvm.minnum.f64(double %floored, double 1.0)
  %r = fadd double %floored, %capped
  ret double %r
}

; reject sm_90: max.f64
; run: -0.0, 0.0 -> 0.0
; run: 0.0, -0.0 -> 0.0
; run: -1.0, nan -> nan
; run: 1.0, -2.0 -> 1.0
define double @doubles_by_select(double %a, double %b) {
  %r = call double @llvm.maximum.f64(double %a, double %b)
  ret double %r
}

; The select's test shows that no NaN is left for the maximum to keep.
; at-most gfx1100: 3
; run: nan -> 5.0
; run: -2.0 -> 1.0
define float @test_clears_its_arm(float %x) {
  %is.nan = fcmp uno float %x, %x
  %number = select i1 %is.nan, float 5.0, float %x
  %r = call float @llvm.maximum.f32(float %number, float 1.0)
  ret float %r
}
