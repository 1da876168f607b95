; compile: gfx942 gfx1030 gfx1100 gfx1200 gfx1250

; expect gfx1100 gfx1200: v_mad_i32_i16
; at-most gfx1100 gfx1200: 1
; run: 0x1ffff, 0x50003, 10 -> 7
define i32 @product_of_halves(i32 %a, i32 %b, i32 %sum) {
  %a.low = trunc i32 %a to i16
  %b.low = trunc i32 %b to i16
  %a.wide = sext i16 %a.low to i32
  %b.wide = sext i16 %b.low to i32
  %product = mul i32 %a.wide, %b.wide
  %result = add i32 %product, %sum
  ret i32 %result
}

; at-most: 1
; run: 0x1ffff, 0x50003 -> 196605
define i32 @unsigned_product_of_halves(i32 %a, i32 %b) {
  %a.low = and i32 %a, 65535
  %b.low = and i32 %b, 65535
  %result = mul i32 %a.low, %b.low
  ret i32 %result
}

; at-most: 2
; run: -2147483648 -> 2147483647
; run: -5 -> 5
define i32 @saturated_magnitude(i32 %x) {
  %magnitude = call i32 @llvm.abs.i32(i32 %x, i1 false)
  %result = call i32 @llvm.umin.i32(i32 %magnitude, i32 2147483647)
  ret i32 %result
}

; at-most gfx1100 gfx1200: 3
; run: 1.0 -> 32767
; run: nan -> -32768
define i32 @to_sample(float %x) {
  %scaled = fmul float %x, 32768.0
  %floor = call float @llvm.maxnum.f32(float %scaled, float -32768.0)
  %bounded = call float @llvm.minnum.f32(float %floor, float 32767.0)
  %result = fptosi float %bounded to i32
  ret i32 %result
}

; at-most gfx1100 gfx1200: 3
; run: -0.25 -> -1.0
; run: -0.0 -> 0.0
; run: nan -> 0.0
define float @signum(float %x) {
  %above = fcmp ogt float %x, 0.0
  %below = fcmp olt float %x, 0.0
  %rest = select i1 %below, float -1.0, float 0.0
  %result = select i1 %above, float 1.0, float %rest
  ret float %result
}

; at-most gfx1200: 1
; run: nan, 0.25 -> 0.25
define float @greater_of_saturated(float %a, float %b) {
  %a.floor = call float @llvm.maxnum.f32(float %a, float 0.0)
  %a.unit = call float @llvm.minnum.f32(float %a.floor, float 1.0)
  %b.floor = call float @llvm.maxnum.f32(float %b, float 0.0)
  %b.unit = call float @llvm.minnum.f32(float %b.floor, float 1.0)
  %result = call float @llvm.maxnum.f32(float %a.unit, float %b.unit)
  ret float %result
}

; at-most gfx1100 gfx1200: 6
; run: 0.5, 1.0 -> 1
; run: 0.5, nan -> 0
define i32 @in_unit_square(float %x, float %y) {
  %left = fcmp oge float %x, 0.0
  %right = fcmp ole float %x, 1.0
  %bottom = fcmp oge float %y, 0.0
  %top = fcmp ole float %y, 1.0
  %across = and i1 %left, %right
  %three = and i1 %across, %bottom
  %inside = and i1 %three, %top
  %result = zext i1 %inside to i32
  ret i32 %result
}
