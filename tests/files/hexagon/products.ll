; compile: hexagonv68

; at-most: 1
; expect: += mpy(r2.l,r3.l)
; run: 1, -32768, -32768 -> 1073741825
; run: 0, -3, 5 -> -15
define i64 @accumulate_halfwords(i64 %total, i16 %a, i16 %b) {
  %x = sext i16 %a to i32
  %y = sext i16 %b to i32
  %product = mul i32 %x, %y
  %wide = sext i32 %product to i64
  %r = add i64 %total, %wide
  ret i64 %r
}

; at-most: 1
; expect: mpyu(r0.h,r1.l)
; run: 0xffff0001, 0x1ffff -> 0xfffe0001
define i32 @high_by_low(i32 %a, i32 %b) {
  %x = lshr i32 %a, 16
  %y = and i32 %b, 65535
  %r = mul i32 %x, %y
  ret i32 %r
}

; at-most: 1
; run: 0x100000000, -1 -> 0xffffffff
define i64 @add_a_word(i64 %total, i32 %x) {
  %wide = sext i32 %x to i64
  %r = add i64 %total, %wide
  ret i64 %r
}

; expect: .l):sat
; run: 30000, 30000 -> 32767
; run: -30000, -30000 -> -32768
define i16 @saturated_sum(i16 %a, i16 %b) {
  %r = call i16 @llvm.sadd.sat.i16(i16 %a, i16 %b)
  ret i16 %r
}
