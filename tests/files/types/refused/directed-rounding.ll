; compile: hexagonv75
; error: the rounding mode `round.upward`
define float @f(float %a) strictfp {
  %r = call float @llvm.experimental.constrained.fadd.f32(float %a, float %a, metadata !"round.upward", metadata !"fpexcept.strict")
  ret float %r
}
