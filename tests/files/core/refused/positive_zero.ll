; compile: gfx1100
; error: unsupported: flushing subnormal operands to +0
define float @square(float %a) "denormal-fp-math"="positive-zero" {
  %r = fmul float %a, %a
  ret float %r
}
