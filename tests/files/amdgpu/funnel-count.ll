; compile: gfx942 gfx1030 gfx1100 gfx1200 gfx1250

; From gfx11 on the count has 16 bits, so a wider literal does not assemble.
; expect: v_alignbit_b32
; run: 1, 2 -> 0x80000001
define i32 @count_beyond_a_half(i32 %a, i32 %b) {
  %r = call i32 @llvm.fshr.i32(i32 %a, i32 %b, i32 888143873)
  ret i32 %r
}
