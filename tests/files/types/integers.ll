; compile: hexagonv75 sm_90 gfx1100

; run hexagonv75: 16384, -16384 -> -8192
; run hexagonv75: -32768, -32768 -> 32767
; run hexagonv75: -1, 1 -> -1
define i16 @q15_product(i16 %a, i16 %b) {
  %r = call i16 @llvm.smul.fix.sat.i16(i16 %a, i16 %b, i32 15)
  ret i16 %r
}

; run hexagonv75: 0x180000000, 0x500000000 -> 0x780000000
define i64 @q32_product(i64 %a, i64 %b) {
  %r = call i64 @llvm.umul.fix.i64(i64 %a, i64 %b, i32 32)
  ret i64 %r
}

; run hexagonv75: 48, 32 -> 24
; run hexagonv75: -16, 48 -> -6
; run hexagonv75: 127, 1 -> 127
define i8 @q4_quotient(i8 %a, i8 %b) {
  %r = call i8 @llvm.sdiv.fix.sat.i8(i8 %a, i8 %b, i32 4)
  ret i8 %r
}

; run hexagonv75: 3, 4 -> 48
; run hexagonv75: -3, 30 -> -2147483648
; run hexagonv75: 1, 31 -> 2147483647
define i32 @shift(i32 %a, i32 %b) {
  %r = call i32 @llvm.sshl.sat.i32(i32 %a, i32 %b)
  ret i32 %r
}

; run hexagonv75: 3, 3 -> 24
; run hexagonv75: 3, 4 -> 31
define i5 @unsigned_shift(i5 %a, i5 %b) {
  %r = call i5 @llvm.ushl.sat.i5(i5 %a, i5 %b)
  ret i5 %r
}

; run hexagonv75: 0x100000, 0x100000 -> {0, true}
; run hexagonv75: 0xfffff, 0x100000 -> {0xfffff00000, false}
define { i40, i1 } @odd_product(i40 %a, i40 %b) {
  %r = call { i40, i1 } @llvm.umul.with.overflow.i40(i40 %a, i40 %b)
  ret { i40, i1 } %r
}
