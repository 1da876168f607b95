; compile: hexagonv75 sm_90 gfx1100

; run hexagonv75: 1.5, 4 -> 24.0
; run hexagonv75: 0x00000001, 276 -> 0x7f000000
; run hexagonv75: 0x3f800001, -150 -> 0x00000001
; run hexagonv75: 1.0, -150 -> 0.0
; run hexagonv75: -1.0, 2147483647 -> -inf
; run hexagonv75: 0x7f7fffff, -2147483648 -> 0.0
define float @scale(float %a, i32 %b) {
  %r = call float @llvm.ldexp.f32.i32(float %a, i32 %b)
  ret float %r
}

; run hexagonv75: 3.0, -25 -> 0x0002
; run hexagonv75: 1.0, 0x100000000 -> inf
define half @scale_half(half %a, i64 %b) {
  %r = call half @llvm.ldexp.f16.i64(half %a, i64 %b)
  ret half %r
}

; run hexagonv75: -12.0 -> {-0.75, 4}
; run hexagonv75: 0x1 -> {0.5, -1073}
; run hexagonv75: -0.0 -> {-0.0, 0}
; run hexagonv75: inf -> {inf, _}
define { double, i32 } @split(double %a) {
  %r = call { double, i32 } @llvm.frexp.f64.i32(double %a)
  ret { double, i32 } %r
}

; run hexagonv75: -2.25 -> {-0.25, -2.0}
; run hexagonv75: -inf -> {-0.0, -inf}
; run hexagonv75: nan -> {nan, nan}
define { float, float } @parts(float %a) {
  %r = call { float, float } @llvm.modf.f32(float %a)
  ret { float, float } %r
}

; run hexagonv75: 3.0, 5 -> 243.0
; run hexagonv75: 2.0, -3 -> 0.125
; run hexagonv75: nan, 0 -> 1.0
; run hexagonv75: -1.0, -2147483648 -> 1.0
define float @power(float %a, i32 %b) {
  %r = call float @llvm.powi.f32.i32(float %a, i32 %b)
  ret float %r
}

; at-most sm_90: 4
; run hexagonv75: -2.0 -> -8.0
define float @cube(float %a) {
  %r = call float @llvm.powi.f32.i32(float %a, i32 3)
  ret float %r
}

; run hexagonv75: 2.5 -> 2
; run hexagonv75: -3.5 -> -4
define i32 @nearest_even(float %a) {
  %r = call i32 @llvm.lrint.i32.f32(float %a)
  ret i32 %r
}

; run hexagonv75: 2.5 -> 3
; run hexagonv75: -0.4 -> 0
define i64 @nearest_away(double %a) {
  %r = call i64 @llvm.llround.i64.f64(double %a)
  ret i64 %r
}

; run hexagonv75: 1.0001 -> 0x3c01
; run hexagonv75: -1.0009 -> -1.0
; run hexagonv75: 1e-30 -> 0x0001
; run hexagonv75: -1e30 -> -65504.0
; run hexagonv75: 2.0 -> 2.0
define half @upward(float %a) {
  %r = call half @llvm.fptrunc.round.f16.f32(float %a, metadata !"round.upward")
  ret half %r
}

; run hexagonv75: 1e300 -> 0x7f7fffff
; run hexagonv75: -1.99999999999 -> 0xbfffffff
; run hexagonv75: -inf -> -inf
define float @toward_zero(double %a) {
  %r = call float @llvm.fptrunc.round.f32.f64(double %a, metadata !"round.towardzero")
  ret float %r
}

; run hexagonv75: 1.5 -> 0x3e00
define i16 @to_half_bits(float %a) {
  %r = call i16 @llvm.convert.to.fp16.f32(float %a)
  ret i16 %r
}

; reject sm_90: fma
define float @fenced(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %kept = call float @llvm.arithmetic.fence.f32(float %product)
  %r = fadd contract float %kept, %c
  ret float %r
}

; run hexagonv75: 7.5, -2.0 -> 1.5
; reject sm_90: call
define float @remainder(float %a, float %b) {
  %r = frem float %a, %b
  ret float %r
}

; run hexagonv75: 2.0, 7 -> 3.0
; run hexagonv75: 30.0, 7 -> 30.0
define float @constrained(float %a, i32 %n) strictfp {
  %b = call float @llvm.experimental.constrained.sitofp.f32.i32(i32 %n, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %sum = call float @llvm.experimental.constrained.fadd.f32(float %a, float %b, metadata !"round.tonearest", metadata !"fpexcept.strict")
  %root = call float @llvm.experimental.constrained.sqrt.f32(float %sum, metadata !"round.dynamic", metadata !"fpexcept.ignore")
  %above = call i1 @llvm.experimental.constrained.fcmp.f32(float %root, float %a, metadata !"ogt", metadata !"fpexcept.strict")
  %r = select i1 %above, float %root, float %a
  ret float %r
}
