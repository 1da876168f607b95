; compile: hexagonv75 sm_90 gfx1100

; expect hexagonv75: exp2f
; expect sm_90: ex2.approx
; expect gfx1100: v_exp_f32
define <2 x float> @power_of_two(<2 x float> %a) {
  %r = call <2 x float> @llvm.exp2.v2f32(<2 x float> %a)
  ret <2 x float> %r
}

; expect hexagonv75: sinf
; expect hexagonv75: cosf
; expect sm_90: cos.approx
; expect gfx1100: v_sin_f
define { half, half } @both(half %a) {
  %r = call afn { half, half } @llvm.sincos.f16(half %a)
  ret { half, half } %r
}
