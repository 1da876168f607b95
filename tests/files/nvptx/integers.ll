; compile: sm_75 sm_90 sm_90+ptx78

; expect sm_90: min.relu.s32
; reject sm_75: relu
; reject sm_90+ptx78: relu
; run: -4 -> 0
define i32 @clamp_from_zero(i32 %x) {
  %raised = call i32 @llvm.smax.i32(i32 %x, i32 0)
  %clamped = call i32 @llvm.smin.i32(i32 %raised, i32 1000)
  ret i32 %clamped
}

; expect: sad.s32
; run: -5, 7 -> 12
define i32 @distance(i32 %a, i32 %b) {
  %high = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  %low = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  %gap = sub i32 %high, %low
  ret i32 %gap
}

; expect: mul.wide.s32
define ptr @element(ptr %base, i32 %index) {
  %at = getelementptr double, ptr %base, i32 %index
  ret ptr %at
}

; expect: shf.l.wrap.b32
; run: 1, -1, 36 -> 31
define i32 @funnel(i32 %high, i32 %low, i32 %count) {
  %shifted = call i32 @llvm.fshl.i32(i32 %high, i32 %low, i32 %count)
  ret i32 %shifted
}

; expect: addc.u64
; expect: subc.u64
; reject: setp
define i128 @carries(i128 %a, i128 %b, i128 %c) {
  %sum = add i128 %a, %b
  %difference = sub i128 %sum, %c
  ret i128 %difference
}
