; compile: hexagonv68 gfx1100 sm_90

; expect hexagonv68: r0 = #1
; expect gfx1100: s_getreg_b32 s0, 0x1801
; expect sm_90: 1;
define i32 @rounding() {
  %mode = call i32 @llvm.get.rounding()
  ret i32 %mode
}

; expect gfx1100: v0, 0
; expect sm_90: 0;
define ptr @caller() {
  %address = call ptr @llvm.returnaddress(i32 0)
  ret ptr %address
}
