; compile: gfx1250+wavefrontsize64 gfx942+wavefrontsize32
; error: unsupported: this wave size
define void @nothing() {
  ret void
}
