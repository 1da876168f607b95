; compile: hexagonv67 hexagonv73+audio

; at-most: 1
; expect: satub
; run: 300 -> 255
; run: -1 -> 0
define i32 @to_byte(i32 %x) {
  %floored = call i32 @llvm.smax.i32(i32 %x, i32 0)
  %r = call i32 @llvm.smin.i32(i32 %floored, i32 255)
  ret i32 %r
}

; expect hexagonv73+audio: clip(r0,#11)
; reject hexagonv67: clip
; run: 5000 -> 2047
; run: -5000 -> -2048
define i32 @to_twelve_bits(i32 %x) {
  %floored = call i32 @llvm.smax.i32(i32 %x, i32 -2048)
  %r = call i32 @llvm.smin.i32(i32 %floored, i32 2047)
  ret i32 %r
}

; at-most: 1
; expect: :sat
; run: 2147483647, 1 -> 2147483647
define i32 @saturating_sum(i32 %a, i32 %b) {
  %r = call i32 @llvm.sadd.sat.i32(i32 %a, i32 %b)
  ret i32 %r
}

; at-most: 1
; expect: += mpy(
; run: 10, -2, 2000000000 -> -3999999990
define i64 @accumulate(i64 %sum, i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %product = mul i64 %x, %y
  %r = add i64 %sum, %product
  ret i64 %r
}

; at-most: 1
; expect: extract(r0,#8,#4)
; run: 0x1f83 -> -8
define i32 @signed_field(i32 %x) {
  %top = shl i32 %x, 20
  %r = ashr i32 %top, 24
  ret i32 %r
}

; reject: __hexagon
; run: -1 -> 1
define i64 @remainder_by_seven(i64 %x) {
  %r = urem i64 %x, 7
  ret i64 %r
}

; at-most: 1
; expect: vadduh
; run: <65535, 1, 2, 3>, <1, 1, 1, 1> -> <65535, 2, 3, 4>
define <4 x i16> @four_saturating_sums(<4 x i16> %a, <4 x i16> %b) {
  %r = call <4 x i16> @llvm.uadd.sat(<4 x i16> %a, <4 x i16> %b)
  ret <4 x i16> %r
}

; at-most: 2
; expect: vmux
; run: <1, 5, -3, 0>, <2, 5, -4, 1>, <7, 7, 7, 7> -> <7, 5, -3, 7>
define <4 x i16> @four_selects(<4 x i16> %a, <4 x i16> %b, <4 x i16> %c) {
  %less = icmp slt <4 x i16> %a, %b
  %r = select <4 x i1> %less, <4 x i16> %c, <4 x i16> %a
  ret <4 x i16> %r
}

; run: <-128, 127, -1, 8> -> <-16, 15, -1, 1>
define <4 x i8> @shifted_bytes(<4 x i8> %v) {
  %r = ashr <4 x i8> %v, splat (i8 3)
  ret <4 x i8> %r
}
