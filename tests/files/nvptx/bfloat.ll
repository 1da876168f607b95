; compile: sm_75 sm_80 sm_90

; expect sm_75: sub.rn.f32
; expect sm_80: fma.rn.bf16
; expect sm_90: sub.rn.bf16
; run: 3.0, 1.0 -> 2.0
define bfloat @difference(bfloat %a, bfloat %b) {
  %difference = fsub bfloat %a, %b
  ret bfloat %difference
}

; expect sm_80 sm_90: max.NaN.bf16x2
; run: <1.0, nan>, <2.0, 0.0> -> <2.0, nan>
define <2 x bfloat> @greater(<2 x bfloat> %a, <2 x bfloat> %b) {
  %greater = call <2 x bfloat> @llvm.maximum.v2bf16(<2 x bfloat> %a, <2 x bfloat> %b)
  ret <2 x bfloat> %greater
}

; expect sm_90: setp.lt.bf16
; expect sm_90: cvt.rn.bf16.s32
; run: 257, 257.0 -> false
; run: 255, 256.0 -> true
define i1 @is_below(i32 %n, bfloat %limit) {
  %rounded = sitofp i32 %n to bfloat
  %below = fcmp olt bfloat %rounded, %limit
  ret i1 %below
}
