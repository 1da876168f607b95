; compile: gfx942 gfx1030 gfx1100 gfx1200 gfx1250 hexagonv75 sm_90

; expect gfx942 gfx1200: v_sat_pk_u8_i16
; expect hexagonv75: vsathub
; expect sm_90: cvt.pack.sat.u8
; reject sm_90: min
; run: <-5, 300, 7, 70000> -> 0xff07ff00
define i32 @four_words_to_bytes(<4 x i32> %x) {
  %floored = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %x, <4 x i32> zeroinitializer)
  %capped = call <4 x i32> @llvm.smin.v4i32(<4 x i32> %floored, <4 x i32> splat (i32 255))
  %bytes = trunc <4 x i32> %capped to <4 x i8>
  %r = bitcast <4 x i8> %bytes to i32
  ret i32 %r
}

; expect gfx1100: v_cvt_pk_i16_i32
; expect hexagonv75: vsatwh
; expect sm_90: cvt.pack.sat.s16
; run: <-40000, 40000> -> <-32768, 32767>
define <2 x i16> @two_words_to_halfwords(<2 x i32> %x) {
  %floored = call <2 x i32> @llvm.smax.v2i32(<2 x i32> %x, <2 x i32> splat (i32 -32768))
  %capped = call <2 x i32> @llvm.smin.v2i32(<2 x i32> %floored, <2 x i32> splat (i32 32767))
  %r = trunc <2 x i32> %capped to <2 x i16>
  ret <2 x i16> %r
}

; expect gfx1030 gfx1100 gfx1200: v_pk_max_u16
; expect sm_90: max.u16x2
; at-most gfx1100 gfx1200: 5
; run: 0x01ff8000, 0x02007f01 -> 0x02ff8001
define i32 @bytes_in_halfwords(i32 %a, i32 %b) {
  %x = bitcast i32 %a to <4 x i8>
  %y = bitcast i32 %b to <4 x i8>
  %greatest = call <4 x i8> @llvm.umax.v4i8(<4 x i8> %x, <4 x i8> %y)
  %r = bitcast <4 x i8> %greatest to i32
  ret i32 %r
}

; expect gfx1100: v_cvt_f16_f32 v0.h
; expect gfx1200: v_fma_mixhi_f16
; at-most gfx1100 gfx1200: 2
; run: 1.5, -0.0 -> <1.5, -0.0>
define <2 x half> @upper_half_in_place(float %a, float %b) {
  %low = fptrunc float %a to half
  %high = fptrunc float %b to half
  %first = insertelement <2 x half> poison, half %low, i32 0
  %r = insertelement <2 x half> %first, half %high, i32 1
  ret <2 x half> %r
}

; at-most gfx1030 gfx1100 gfx1200: 1
; run: <1.0, 3.0> -> 3.0
define half @across_the_halves(<2 x half> %x) {
  %low = extractelement <2 x half> %x, i32 0
  %high = extractelement <2 x half> %x, i32 1
  %r = call half @llvm.maxnum.f16(half %low, half %high)
  ret half %r
}

; expect gfx1100 gfx1200: neg_hi:[1,0]
; reject gfx1100 gfx1200: neg_lo
; run: <1.0, 3.0> -> <2.0, -2.0>
define <2 x half> @one_lane_negated(<2 x half> %x) {
  %high = extractelement <2 x half> %x, i32 1
  %negated = fneg half %high
  %both = insertelement <2 x half> %x, half %negated, i32 1
  %r = fadd <2 x half> %both, splat (half 1.0)
  ret <2 x half> %r
}

; at-most gfx1100 gfx1200: 4
; run: 0x100000000, 1 -> 0xffffffff
; run: 1, 0x100000000 -> 0
define i64 @wide_difference_or_zero(i64 %a, i64 %b) {
  %r = call i64 @llvm.usub.sat.i64(i64 %a, i64 %b)
  ret i64 %r
}
