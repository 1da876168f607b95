; compile: hexagonv75 sm_90 gfx1100

; run hexagonv75: <1, 2, 3, 4> -> <4, 3, 2, 1>
define <4 x i32> @reversed(<4 x i32> %a) {
  %r = call <4 x i32> @llvm.vector.reverse.v4i32(<4 x i32> %a)
  ret <4 x i32> %r
}

; run hexagonv75: <1, 2, 3, 4>, <5, 6, 7, 8> -> <4, 5, 6, 7>
define <4 x i32> @spliced(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.vector.splice.v4i32(<4 x i32> %a, <4 x i32> %b, i32 -1)
  ret <4 x i32> %r
}

; run hexagonv75: <1, 2>, <3, 4> -> <1, 3, 2, 4>
define <4 x i32> @interleaved(<2 x i32> %a, <2 x i32> %b) {
  %r = call <4 x i32> @llvm.vector.interleave2.v4i32(<2 x i32> %a, <2 x i32> %b)
  ret <4 x i32> %r
}

; run hexagonv75: <1, 2, 3, 4> -> {<1, 3>, <2, 4>}
define { <2 x i32>, <2 x i32> } @dealt(<4 x i32> %a) {
  %r = call { <2 x i32>, <2 x i32> } @llvm.vector.deinterleave2.v4i32(<4 x i32> %a)
  ret { <2 x i32>, <2 x i32> } %r
}

; run hexagonv75: <1, 2, 3, 4>, <8, 9> -> <1, 2, 8, 9>
define <4 x i32> @inserted(<4 x i32> %a, <2 x i32> %b) {
  %r = call <4 x i32> @llvm.vector.insert.v4i32.v2i32(<4 x i32> %a, <2 x i32> %b, i64 2)
  ret <4 x i32> %r
}

; run hexagonv75: <1, 2, 3, 4> -> <3, 4>
define <2 x i32> @extracted(<4 x i32> %a) {
  %r = call <2 x i32> @llvm.vector.extract.v2i32.v4i32(<4 x i32> %a, i64 2)
  ret <2 x i32> %r
}

; run hexagonv75: 1.0, <1e20, -1e20, 2.0, 3.0> -> 5.0
define float @sum_in_order(float %a, <4 x float> %b) {
  %r = call float @llvm.vector.reduce.fadd.v4f32(float %a, <4 x float> %b)
  ret float %r
}

; run hexagonv75: 5, 7 -> 2
; run hexagonv75: -1, 7 -> 0
define i32 @active_lanes(i32 %base, i32 %end) {
  %active = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %base, i32 %end)
  %idle = xor <4 x i1> %active, splat (i1 true)
  %r = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> %idle, i1 false)
  ret i32 %r
}
