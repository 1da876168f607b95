; compile: gfx1200 hexagonv75 sm_90

; run: 15, 1 -> 15
; run: 16, 31 -> -16
; run: 3, 30 -> 1
define i32 @saturates_at_five_bits(i32 %a, i32 %b) {
  %x = trunc i32 %a to i5
  %y = trunc i32 %b to i5
  %sum = call i5 @llvm.sadd.sat.i5(i5 %x, i5 %y)
  %r = sext i5 %sum to i32
  ret i32 %r
}

; run: 0 -> 24
; run: 0x1000001 -> 23
define i32 @leading_zeros_of_three_bytes(i32 %a) {
  %x = trunc i32 %a to i24
  %count = call i24 @llvm.ctlz.i24(i24 %x, i1 false)
  %r = zext i24 %count to i32
  ret i32 %r
}

; run: 0x123456, 4 -> 0x234561
; run: 0x123456, 24 -> 0x123456
define i32 @rotates_three_bytes(i32 %a, i32 %n) {
  %x = trunc i32 %a to i24
  %count = trunc i32 %n to i24
  %rotated = call i24 @llvm.fshl.i24(i24 %x, i24 %x, i24 %count)
  %r = zext i24 %rotated to i32
  ret i32 %r
}

; run: <1, -1, 0, 5> -> 9
define i32 @mask_of_lanes(<4 x i16> %v) {
  %positive = icmp sgt <4 x i16> %v, zeroinitializer
  %bits = bitcast <4 x i1> %positive to i4
  %r = zext i4 %bits to i32
  ret i32 %r
}

; run: 100.0 -> 3
; run: -100.0 -> -4
; run: nan -> 0
define i32 @converts_to_three_bits(float %x) {
  %narrow = call i3 @llvm.fptosi.sat.i3.f32(float %x)
  %r = sext i3 %narrow to i32
  ret i32 %r
}
