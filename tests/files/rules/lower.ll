; compile: gfx1100 gfx1200 hexagonv75 sm_70

; run: 9223372036854775807, 1 -> 9223372036854775807
; run: -5, 3 -> -2
define i64 @wide_saturation(i64 %a, i64 %b) {
  %r = call i64 @llvm.sadd.sat.i64(i64 %a, i64 %b)
  ret i64 %r
}

; run: -100, 100 -> -128
; run: 5, 7 -> -2
define i8 @narrow_saturation(i8 %a, i8 %b) {
  %r = call i8 @llvm.ssub.sat.i8(i8 %a, i8 %b)
  ret i8 %r
}

; run: 0x1234, 0xabcd, 4 -> 0x234a
; run: 0x1234, 0xabcd, 16 -> 0x1234
define i16 @narrow_funnel(i16 %a, i16 %b, i16 %n) {
  %r = call i16 @llvm.fshl.i16(i16 %a, i16 %b, i16 %n)
  ret i16 %r
}

; run: 0.49999997 -> 0.0
; run: -2.5 -> -3.0
; run: -0.25 -> -0.0
define float @rounds_ties_away(float %x) {
  %r = call float @llvm.round.f32(float %x)
  ret float %r
}

; run: snan -> true
; run: nan -> false
; run: -inf -> true
; run: inf -> false
define i1 @lopsided_classes(double %x) {
  %r = call i1 @llvm.is.fpclass.f64(double %x, i32 5)
  ret i1 %r
}

; run: 300.0 -> 127
; run: nan -> 0
define i8 @narrow_conversion(float %x) {
  %r = call i8 @llvm.fptosi.sat.i8.f32(float %x)
  ret i8 %r
}
