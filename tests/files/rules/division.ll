; compile: gfx1100 gfx1200 hexagonv75

; reject: __hexagon
; reject: rcp
; run: -1 -> 330382099
; run: 12 -> 0
define i32 @rounds_up(i32 %x) {
  %r = udiv i32 %x, 13
  ret i32 %r
}

; reject: __hexagon
; reject: rcp
; run: -1 -> 613566756
; run: -4 -> 613566756
; run: -5 -> 613566755
define i32 @rounds_down(i32 %x) {
  %r = udiv i32 %x, 7
  ret i32 %r
}

; reject: __hexagon
; reject: rcp
; run: -2147483648 -> 306783378
; run: 13 -> -1
define i32 @negative_divisor(i32 %x) {
  %r = sdiv i32 %x, -7
  ret i32 %r
}

; reject: __hexagon
; reject: rcp
; run: -17 -> -1
; run: 17 -> 1
define i32 @remainder_of_a_power(i32 %x) {
  %r = srem i32 %x, 16
  ret i32 %r
}

; reject: __hexagon
; reject: rcp
; run: -1 -> 18446744073709551
define i64 @wide(i64 %x) {
  %r = udiv i64 %x, 1000
  ret i64 %r
}
