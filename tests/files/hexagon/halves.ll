; compile: hexagonv67 hexagonv75

; at-most: 4
; run: -0.0, 0.0 -> 0.0
; run: -2.0, -1.0 -> -1.0
; run: inf, -nan -> nan
define half @maximum(half %a, half %b) {
  %r = call half @llvm.maximum.f16(half %a, half %b)
  ret half %r
}

; at-most: 4
; run: nan -> 0.0
; run: -0.0 -> 0.0
; run: 2.5 -> 2.5
; run: inf -> 6.0
define half @clamp(half %x) {
  %floored = call half @llvm.maxnum.f16(half %x, half 0.0)
  %r = call half @llvm.minnum.f16(half %floored, half 6.0)
  ret half %r
}

; expect: vminh
; run: <5.0, nan, -0.0, 0.0, -nan, inf, 1.0, 0x0001> -> -0.0
; run: <5.0, nan, -2.0, 0.0, -nan, -inf, 1.0, -3.0> -> -inf
define half @four_at_a_time(<8 x half> %v) {
  %r = call half @llvm.vector.reduce.fmin(<8 x half> %v)
  ret half %r
}

; run: -0.0, 0.0 -> false
; run: 0x8001, 0.0 -> true
; run: -nan, 1.0 -> false
define i1 @less(half %a, half %b) {
  %r = fcmp olt half %a, %b
  ret i1 %r
}

; run: 2048.0, 1.0 -> 2048.0
; run: 2048.0, 3.0 -> 2052.0
; run: 65504.0, 16.0 -> inf
; run: 0x0400, 0x8001 -> 0x03ff
; run: inf, -inf -> nan
define half @sum(half %a, half %b) {
  %r = fadd half %a, %b
  ret half %r
}

; run: 0x0003, 0.5 -> 0x0002
; run: -256.0, 256.0 -> -inf
; run: 0.0, inf -> nan
define half @product(half %a, half %b) {
  %r = fmul half %a, %b
  ret half %r
}

; Rounding to a float first would make the first of these a tie.
; run: 0x3ff0020000000001 -> 0x3c01
; run: 0x3ff0020000000000 -> 0x3c00
; run: 0x7ff0000000000001 -> nan
define half @narrow(double %x) {
  %r = fptrunc double %x to half
  ret half %r
}

; reject: call
; reject: __
