; compile: gfx1200 hexagonv75 sm_90

; A product, clamped to the unit interval.
; at-most gfx1200: 1
; expect gfx1200: clamp
; run: 0.5, 3.0 -> 1.0
; run: nan, 3.0 -> 0.0
define float @saturated_product(float %a, float %b) {
  %product = fmul float %a, %b
  %raised = call float @llvm.maxnum.f32(float %product, float 0.0)
  %r = call float @llvm.minnum.f32(float %raised, float 1.0)
  ret float %r
}
