; compile: gfx1100 gfx1200 hexagonv75

; at-most gfx1100: 1
; at-most gfx1200: 1
; run: 3, 9, 5 -> 5
; run: 3, -9, 5 -> 3
define i32 @median_from_above(i32 %a, i32 %b, i32 %c) {
  %high = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  %low = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  %t = call i32 @llvm.smax.i32(i32 %low, i32 %c)
  %r = call i32 @llvm.smin.i32(i32 %high, i32 %t)
  ret i32 %r
}

; at-most gfx1100: 1
; at-most gfx1200: 1
; run: 7, 2, 4 -> 4
define i32 @median_of_pairs(i32 %a, i32 %b, i32 %c) {
  %p = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  %q = call i32 @llvm.umin.i32(i32 %b, i32 %c)
  %s = call i32 @llvm.umin.i32(i32 %a, i32 %c)
  %t = call i32 @llvm.umax.i32(i32 %p, i32 %q)
  %r = call i32 @llvm.umax.i32(i32 %t, i32 %s)
  ret i32 %r
}

; expect hexagonv75: satub
; at-most: 1
; run: -1 -> 0
; run: 300 -> 255
define i32 @clamp_in_two_signs(i32 %x) {
  %a = call i32 @llvm.smax.i32(i32 %x, i32 0)
  %r = call i32 @llvm.umin.i32(i32 %a, i32 255)
  ret i32 %r
}

; at-most gfx1100: 1
; at-most gfx1200: 1
; run: 41 -> 40
; run: 40 -> 40
define i32 @test_is_one_past_the_arm(i32 %x) {
  %less = icmp slt i32 %x, 41
  %r = select i1 %less, i32 %x, i32 40
  ret i32 %r
}

; at-most gfx1100: 1
; at-most gfx1200: 1
; run: -7 -> -1
; run: 0 -> 0
; run: 7 -> 1
define i32 @signum(i32 %x) {
  %fill = ashr i32 %x, 31
  %any = icmp ne i32 %x, 0
  %one = zext i1 %any to i32
  %r = or i32 %fill, %one
  ret i32 %r
}

; at-most: 1
; run: 2147483647, 5 -> 2147483647
; run: -2147483648, -1 -> -2147483648
define i32 @clamped_wide_sum(i32 %a, i32 %b) {
  %p = sext i32 %a to i64
  %q = sext i32 %b to i64
  %sum = add i64 %p, %q
  %s = call i64 @llvm.smin.i64(i64 %sum, i64 2147483647)
  %t = call i64 @llvm.smax.i64(i64 %s, i64 -2147483648)
  %r = trunc i64 %t to i32
  ret i32 %r
}

; at-most gfx1100: 1
; at-most gfx1200: 1
; run: 3, 5 -> 0
; run: 5, 3 -> 2
define i32 @max_less_its_bound(i32 %a, i32 %b) {
  %m = call i32 @llvm.umax.i32(i32 %a, i32 %b)
  %r = sub i32 %m, %b
  ret i32 %r
}
