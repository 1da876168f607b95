; compile: hexagonv67 hexagonv75

; A pair starts in an even register, and the one that it skips stays empty.
; run: 1, 20, 300, 4000, 50000 -> 54321
define i64 @pairs(i32 %a, i64 %b, i32 %c, i64 %d, i32 %e) {
  %ac = add i32 %a, %c
  %ace = add i32 %ac, %e
  %wide = zext i32 %ace to i64
  %bd = add i64 %b, %d
  %r = add i64 %bd, %wide
  ret i64 %r
}

; run: 0, 0, 0, 0, 0, 0, -3, 1.5, 4.0 -> -0.5
define double @on_the_stack(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i8 %g, half %h, double %i) {
  %x = sitofp i8 %g to double
  %y = fpext half %h to double
  %product = fmul double %x, %y
  %r = fadd double %product, %i
  ret double %r
}

; expect: sxtb
; run: 127 -> -128
define signext i8 @extended_result(i8 signext %a) {
  %r = add i8 %a, 1
  ret i8 %r
}

; A vector of several parts also starts in an even register.
; run: 1, <2.0, 3.0> -> <3.0, 2.0>
define <2 x float> @float_lanes(i32 %skipped, <2 x float> %v) {
  %r = shufflevector <2 x float> %v, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x float> %r
}

; run: <1, 2>, <3, 4, 5> -> <2, 3, 5>
define <3 x i16> @odd_vectors(<2 x i8> %a, <3 x i16> %b) {
  %byte = extractelement <2 x i8> %a, i32 1
  %lane = zext i8 %byte to i16
  %moved = shufflevector <3 x i16> %b, <3 x i16> poison, <3 x i32> <i32 0, i32 0, i32 2>
  %r = insertelement <3 x i16> %moved, i16 %lane, i32 0
  ret <3 x i16> %r
}

; run: <true, false, true, false>, <1, 2, 3, 4> -> <1, 0, 3, 0>
define <4 x i8> @mask(<4 x i1> %keep, <4 x i8> %v) {
  %r = select <4 x i1> %keep, <4 x i8> %v, <4 x i8> zeroinitializer
  ret <4 x i8> %r
}

; The address for the result takes r0.
; run: <1, 2, 3, 4>, <10, 20, 30, 40> -> <11, 22, 33, 44>
define <4 x i32> @vector_in_memory(<4 x i32> %a, <4 x i32> %b) {
  %r = add <4 x i32> %a, %b
  ret <4 x i32> %r
}

; run: {7, 8} -> {8, 7}
define { i8, i64 } @struct_in_memory({ i64, i8 } %s) {
  %a = extractvalue { i64, i8 } %s, 0
  %b = extractvalue { i64, i8 } %s, 1
  %first = insertvalue { i8, i64 } poison, i8 %b, 0
  %r = insertvalue { i8, i64 } %first, i64 %a, 1
  ret { i8, i64 } %r
}
