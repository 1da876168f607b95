; compile: gfx1200 hexagonv75 sm_90

; run: 2147483647, 1 -> true
; run: -2147483648, -1 -> true
; run: -5, 3 -> false
; run: 7, 0 -> false
define i1 @signed_sum_overflows(i32 %a, i32 %b) {
  %both = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  %r = extractvalue { i32, i1 } %both, 1
  ret i1 %r
}

; run: 0, -2147483648 -> true
; run: -1, -2147483648 -> false
define i1 @signed_difference_overflows(i32 %a, i32 %b) {
  %both = call { i32, i1 } @llvm.ssub.with.overflow.i32(i32 %a, i32 %b)
  %r = extractvalue { i32, i1 } %both, 1
  ret i1 %r
}

; run: 0x100000000, 0x100000000 -> true
; run: 0xffffffff, 0x100000001 -> false
define i1 @wide_product_overflows(i64 %a, i64 %b) {
  %both = call { i64, i1 } @llvm.umul.with.overflow.i64(i64 %a, i64 %b)
  %r = extractvalue { i64, i1 } %both, 1
  ret i1 %r
}

; run: -128, -1 -> true
; run: -64, 2 -> false
define i1 @narrow_product_overflows(i8 %a, i8 %b) {
  %both = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %a, i8 %b)
  %r = extractvalue { i8, i1 } %both, 1
  ret i1 %r
}

; run: 1, 2 -> -1
; run: 2, 2 -> 0
; run: -1, 2 -> 1
define i32 @three_way(i32 %a, i32 %b) {
  %r = call i32 @llvm.ucmp.i32.i32(i32 %a, i32 %b)
  ret i32 %r
}
