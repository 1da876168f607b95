; compile: gfx1100
; error: unsupported: a shader for amdhsa
define amdgpu_ps void @shade() {
  ret void
}
