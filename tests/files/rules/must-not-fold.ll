; compile: gfx1100 gfx1200 hexagonv75

; reject gfx1200: v_max
; run: 0x7fc00123 -> 0x7fc00123
define float @select_keeps_a_payload(float %x) {
  %less = fcmp olt float %x, 2.0
  %r = select i1 %less, float 2.0, float %x
  ret float %r
}

; reject gfx1200: v_min
; run: -0.0 -> 0.0
define float @select_ties_on_zeros(float %x) {
  %less = fcmp olt float %x, 0.0
  %r = select i1 %less, float %x, float 0.0
  ret float %r
}

; reject gfx1200: clamp
; run: nan -> 1.0
define float @nan_takes_the_first_bound(float %x) {
  %a = call float @llvm.minimumnum.f32(float %x, float 1.0)
  %r = call float @llvm.maximumnum.f32(float %a, float 0.0)
  ret float %r
}

; run: 1.0, nan -> nan
define float @propagating_does_not_absorb(float %a, float %b) {
  %m = call float @llvm.maximum.f32(float %a, float %b)
  %r = call float @llvm.minimum.f32(float %m, float %a)
  ret float %r
}

; run: nan -> nan
; run: 9.0 -> 2.0
define float @crossed_bounds_keep_a_nan(float %x) {
  %a = call float @llvm.maximum.f32(float %x, float 4.0)
  %r = call float @llvm.minimum.f32(float %a, float 2.0)
  ret float %r
}

; run: -0.0 -> 0.0
define float @adding_zero_clears_a_sign(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}

; run: 2147483647, 0, 1 -> 1
define i32 @wrapping_sums_change_order(i32 %a, i32 %b, i32 %c) {
  %p = add i32 %a, %c
  %q = add i32 %b, %c
  %r = call i32 @llvm.smax.i32(i32 %p, i32 %q)
  ret i32 %r
}

; run: -5 -> 9
define i32 @signedness_matters_below_zero(i32 %x) {
  %a = call i32 @llvm.smin.i32(i32 %x, i32 100)
  %r = call i32 @llvm.umin.i32(i32 %a, i32 9)
  ret i32 %r
}
