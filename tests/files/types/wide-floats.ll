; compile: hexagonv75 sm_90 gfx1100

; run hexagonv75: <0, 0, 0, 0> -> 0x0
; run hexagonv75: <5, 0, 0, 0> -> 0x40a00000
; run hexagonv75: <0, 0x1000001000, 0, 0> -> 0x71800000
; run hexagonv75: <1, 0x1000001000, 0, 0> -> 0x71800001
; run hexagonv75: <0, 0xffffff8000000000, 0, 0> -> 0x7f800000
; run hexagonv75: <0, 0, 0, 0x80> -> 0x7f800000
define float @uitofp_float(<4 x i64> %a.limbs) {
  %a.whole = bitcast <4 x i64> %a.limbs to i256
  %a = trunc i256 %a.whole to i200
  %r = uitofp i200 %a to float
  ret float %r
}

; run hexagonv75: <0xffffffffffffffff, 0xffffffffffffffff> -> 0xbff0000000000000
; run hexagonv75: <0, 0x8000000000000000> -> 0xc7e0000000000000
; run hexagonv75: <0x800000000001, 0x1000000000> -> 0x4630000000000001
define double @sitofp_double(<2 x i64> %a.limbs) {
  %a = bitcast <2 x i64> %a.limbs to i128
  %r = sitofp i128 %a to double
  ret double %r
}

; run hexagonv75: <0x801, 0> -> 0x6800
; run hexagonv75: <0xffffffffffff0011, 0xffffffffffffffff> -> 0xfbff
; run hexagonv75: <0, 0x4000000> -> 0x7c00
define half @sitofp_half(<2 x i64> %a.limbs) {
  %a = bitcast <2 x i64> %a.limbs to i128
  %r = sitofp i128 %a to half
  ret half %r
}

; run hexagonv75: <0, 0x1010000000> -> 0x7180
; run hexagonv75: <1, 0x1010000000> -> 0x7181
define i16 @uitofp_bfloat(<2 x i64> %a.limbs) {
  %a = bitcast <2 x i64> %a.limbs to i128
  %f = uitofp i128 %a to bfloat
  %r = bitcast bfloat %f to i16
  ret i16 %r
}

; run hexagonv75: -0.9 -> <0, 0>
; run hexagonv75: 2.5 -> <2, 0>
; run hexagonv75: -1e30 -> <0xb98b000000000000, 0xfffffff360d3632f>
define <2 x i64> @truncates(double %x) {
  %n = fptosi double %x to i128
  %r = bitcast i128 %n to <2 x i64>
  ret <2 x i64> %r
}

; run hexagonv75: nan -> <0, 0>
; run hexagonv75: 3e38 -> <0xffffffffffffffff, 0x7fffffffffffffff>
; run hexagonv75: -inf -> <0, 0x8000000000000000>
; run hexagonv75: -7.5 -> <0xfffffffffffffff9, 0xffffffffffffffff>
define <2 x i64> @saturates(float %x) {
  %n = call i128 @llvm.fptosi.sat.i128.f32(float %x)
  %r = bitcast i128 %n to <2 x i64>
  ret <2 x i64> %r
}

; run hexagonv75: inf -> <0xffffffffffffffff, 0xffffffffffffffff>
; run hexagonv75: -3.0 -> <0, 0>
; run hexagonv75: 65504.0 -> <0xffe0, 0>
define <2 x i64> @saturates_unsigned(half %x) {
  %n = call i128 @llvm.fptoui.sat.i128.f16(half %x)
  %r = bitcast i128 %n to <2 x i64>
  ret <2 x i64> %r
}
