; compile: gfx1030 gfx1100 gfx1200 hexagonv75 sm_90

; expect gfx1030 gfx1100 gfx1200: neg(0x43e00000)
; at-most gfx1030 gfx1100 gfx1200: 1
; run: 500.0 -> 448.0
; run: nan -> -448.0
define float @opposite_bounds(float %x) {
  %floored = call float @llvm.maxnum.f32(float %x, float -448.0)
  %r = call float @llvm.minnum.f32(float %floored, float 448.0)
  ret float %r
}

; at-most gfx1200: 1
; run: 8.0 -> 1.0
; run: 2.0 -> 0.5
; run: nan -> 0.0
define float @scale_between_bounds(float %x) {
  %floored = call float @llvm.maxnum.f32(float %x, float 0.0)
  %scaled = fmul float %floored, 0.25
  %r = call float @llvm.minnum.f32(float %scaled, float 1.0)
  ret float %r
}

; expect sm_90: cvt.rzi.u8.f32
; reject sm_90: max
; run: 2.0 -> 255
; run: 0.5 -> 128
; run: nan -> 0
define i32 @conversion_is_both_bounds(float %x) {
  %floored = call float @llvm.maxnum.f32(float %x, float 0.0)
  %unit = call float @llvm.minnum.f32(float %floored, float 1.0)
  %scaled = call float @llvm.fma.f32(float %unit, float 255.0, float 0.5)
  %r = fptosi float %scaled to i32
  ret i32 %r
}

; expect sm_90: cvt.rni.s8.f32
; run: 2.5 -> 2
; run: 300.0 -> 127
; run: nan -> -127
define i32 @rounding_joins_the_conversion(float %x) {
  %whole = call float @llvm.roundeven.f32(float %x)
  %floored = call float @llvm.maxnum.f32(float %whole, float -127.0)
  %capped = call float @llvm.minnum.f32(float %floored, float 127.0)
  %r = fptosi float %capped to i32
  ret i32 %r
}

; at-most gfx1100 gfx1200: 3
; run: 1.0 -> 1
; run: -0.0 -> 1
; run: 1.5 -> 0
; run: nan -> 0
define i32 @range_test(float %x) {
  %above = fcmp oge float %x, 0.0
  %below = fcmp ole float %x, 1.0
  %both = and i1 %above, %below
  %r = zext i1 %both to i32
  ret i32 %r
}

; expect hexagonv75: sath
; run: 40000 -> 32767
; run: -40000 -> -32768
; run: 7 -> 7
define i16 @selects_of_a_truncation(i32 %x) {
  %narrow = trunc i32 %x to i16
  %low = icmp slt i32 %x, -32767
  %floored = select i1 %low, i16 -32768, i16 %narrow
  %fits = icmp slt i32 %x, 32767
  %r = select i1 %fits, i16 %floored, i16 32767
  ret i16 %r
}

; The test keeps its arm below the cap.
; reject: 1000
; reject: 0x3e8
; run: 99 -> 99
; run: 5000 -> 3
define i32 @test_bounds_its_arm(i32 %x) {
  %fits = icmp ult i32 %x, 100
  %index = select i1 %fits, i32 %x, i32 3
  %r = call i32 @llvm.umin.i32(i32 %index, i32 1000)
  ret i32 %r
}

; at-most gfx1030 gfx1100 gfx1200: 4
; run: 5, 1, 4, 2, 3 -> 3
; run: 9, 7, 8, 6, -1 -> 7
define i32 @median_of_five(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e) {
  %ab.low = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  %cd.low = call i32 @llvm.smin.i32(i32 %c, i32 %d)
  %p = call i32 @llvm.smax.i32(i32 %ab.low, i32 %cd.low)
  %ab.high = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  %cd.high = call i32 @llvm.smax.i32(i32 %c, i32 %d)
  %q = call i32 @llvm.smin.i32(i32 %ab.high, i32 %cd.high)
  %low = call i32 @llvm.smin.i32(i32 %p, i32 %q)
  %high = call i32 @llvm.smax.i32(i32 %p, i32 %q)
  %capped = call i32 @llvm.smin.i32(i32 %high, i32 %e)
  %r = call i32 @llvm.smax.i32(i32 %low, i32 %capped)
  ret i32 %r
}
