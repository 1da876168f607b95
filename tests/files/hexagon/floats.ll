; compile: hexagonv67 hexagonv75

; at-most: 2
; run: 1.0, nan -> nan
; run: -0.0, 0.0 -> 0.0
; run: -3.0, 2.0 -> 2.0
define float @maximum(float %a, float %b) {
  %r = call float @llvm.maximum.f32(float %a, float %b)
  ret float %r
}

; at-most: 1
; run: nan, 2.0 -> 2.0
; run: 0.0, -0.0 -> -0.0
define double @minimumnum(double %a, double %b) {
  %r = call double @llvm.minimumnum.f64(double %a, double %b)
  ret double %r
}

; reject: __hexagon
; run: 1.0, 3.0 -> 0x3eaaaaab
; run: 0x00000003, 2.0 -> 0x00000002
; run: -1.0, 0.0 -> -inf
; run: inf, inf -> nan
define float @quotient(float %a, float %b) {
  %r = fdiv float %a, %b
  ret float %r
}

; reject: __hexagon
; run: 1.5, -2.5 -> -3.75
; run: 0x0000000000000001, 0x4330000000000000 -> 0x0010000000000000
define double @product(double %a, double %b) {
  %r = fmul double %a, %b
  ret double %r
}

; run: 6.25, 2.0 -> 1.25
define double @root_and_quotient(double %a, double %b) {
  %root = call double @llvm.sqrt.f64(double %a)
  %r = fdiv double %root, %b
  ret double %r
}

; run: -0.5 -> {-1.0, -0.0, -0.0, -0.0}
; run: 2.5 -> {2.0, 3.0, 2.0, 2.0}
; run: 8388607.5 -> {8388607.0, 8388608.0, 8388607.0, 8388608.0}
; run: -inf -> {-inf, -inf, -inf, -inf}
define { float, float, float, float } @roundings(float %x) {
  %floor = call float @llvm.floor.f32(float %x)
  %ceil = call float @llvm.ceil.f32(float %x)
  %trunc = call float @llvm.trunc.f32(float %x)
  %even = call float @llvm.roundeven.f32(float %x)
  %a = insertvalue { float, float, float, float } poison, float %floor, 0
  %b = insertvalue { float, float, float, float } %a, float %ceil, 1
  %c = insertvalue { float, float, float, float } %b, float %trunc, 2
  %r = insertvalue { float, float, float, float } %c, float %even, 3
  ret { float, float, float, float } %r
}

; at-most: 2
; run: nan -> 0
; run: 1e20 -> 2147483647
; run: -7.9 -> -7
define i32 @saturating_conversion(float %x) {
  %r = call i32 @llvm.fptosi.sat.i32.f32(float %x)
  ret i32 %r
}
