; compile: gfx1100 gfx1200 hexagonv75

; at-most gfx1100: 1
; at-most gfx1200: 1
; run: nan -> -2.0
; run: 9.0 -> 3.0
define float @clamp_of_a_clamp(float %x) {
  %a = call float @llvm.maxnum.f32(float %x, float -8.0)
  %b = call float @llvm.minnum.f32(float %a, float 3.0)
  %c = call float @llvm.maxnum.f32(float %b, float -2.0)
  %r = call float @llvm.minnum.f32(float %c, float 5.0)
  ret float %r
}

; reject: max_
; at-most: 1
; run: nan -> 2.0
define float @crossed_bounds_are_a_constant(float %x) {
  %a = call float @llvm.maximumnum.f32(float %x, float 4.0)
  %r = call float @llvm.minimumnum.f32(float %a, float 2.0)
  ret float %r
}

; at-most gfx1200: 1
; run: nan -> 2.0
; run: 1.0 -> 1.0
define float @select_of_a_number(float %x) {
  %less = fcmp olt float %x, 2.0
  %r = select i1 %less, float %x, float 2.0
  ret float %r
}

; at-most gfx1100: 1
; at-most gfx1200: 1
define float @select_under_flags(float %a, float %b) {
  %more = fcmp nnan uge float %a, %b
  %r = select nnan nsz i1 %more, float %a, float %b
  ret float %r
}

; at-most gfx1200: 1
; run: nan -> 0.0
; run: -0.0 -> 0.0
; run: 7.0 -> 4.0
define float @select_reads_the_unbounded_value(float %x) {
  %capped = call float @llvm.minnum.f32(float %x, float 4.0)
  %positive = fcmp ogt float %x, 0.0
  %r = select i1 %positive, float %capped, float 0.0
  ret float %r
}

; at-most gfx1100: 3
; at-most gfx1200: 1
; run: nan -> nan
; run: -0.0 -> 0.0
define float @clamp_tests_for_nan_once(float %x) {
  %a = call float @llvm.maximum.f32(float %x, float 0.0)
  %r = call float @llvm.minimum.f32(float %a, float 5.0)
  ret float %r
}

; at-most gfx1100: 6
; at-most gfx1200: 2
; run: 1.0, 2.0, nan, 0.0 -> nan
; run: 1.0, 0.0, -0.0, 3.0 -> -0.0
define float @nest_shares_its_nan_tests(float %a, float %b, float %c, float %d) {
  %p = call float @llvm.minimum.f32(float %a, float %b)
  %q = call float @llvm.minimum.f32(float %c, float %d)
  %r = call float @llvm.minimum.f32(float %p, float %q)
  ret float %r
}

; at-most gfx1200: 1
; run: nan -> 0.0
; run: 0.5 -> 0.5
define float @nan_becomes_the_low_bound(float %x) {
  %a = call float @llvm.maximum.f32(float %x, float 0.0)
  %b = call float @llvm.minimum.f32(float %a, float 1.0)
  %nan = fcmp uno float %x, 0.0
  %r = select i1 %nan, float 0.0, float %b
  ret float %r
}

; reject hexagonv75: togglebit
; at-most: 1
; run: 0.0, -0.0 -> -0.0
define float @negations_cancel(float %a, float %b) {
  %p = fneg float %a
  %q = fneg float %b
  %m = call float @llvm.maxnum.f32(float %p, float %q)
  %r = fneg float %m
  ret float %r
}

; at-most gfx1200: 2
; run: nan, 1.0 -> 1.0
; run: 2.0, 9.0 -> 6.0
define float @pooling_shares_its_bounds(float %a, float %b) {
  %p = call float @llvm.maxnum.f32(float %a, float 0.0)
  %q = call float @llvm.minnum.f32(float %p, float 6.0)
  %s = call float @llvm.maxnum.f32(float %b, float 0.0)
  %t = call float @llvm.minnum.f32(float %s, float 6.0)
  %r = call float @llvm.maxnum.f32(float %q, float %t)
  ret float %r
}

; at-most gfx1100: 2
; at-most gfx1200: 2
; run: -3, 5 -> 5.0
define float @max_before_conversion(i32 %a, i32 %b) {
  %p = sitofp i32 %a to float
  %q = sitofp i32 %b to float
  %r = call float @llvm.maxnum.f32(float %p, float %q)
  ret float %r
}

; reject gfx1200: v_max
; run: nan -> 0
; run: -3.0 -> 0
; run: 3.5 -> 3
define i32 @conversion_is_the_floor(float %x) {
  %a = call float @llvm.maximumnum.f32(float %x, float 0.0)
  %r = fptoui float %a to i32
  ret i32 %r
}

; expect gfx1200: v_pk_min_num_f16
; at-most gfx1200: 1
; run: <nan, 1.0> -> <2.0, 1.0>
define <2 x half> @selects_of_both_lanes(<2 x half> %x) {
  %less = fcmp olt <2 x half> %x, splat (half 2.0)
  %r = select <2 x i1> %less, <2 x half> %x, <2 x half> splat (half 2.0)
  ret <2 x half> %r
}
