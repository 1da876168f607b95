; compile: gfx1100
; error: unsupported: the calling convention amdgpu_kernel
define amdgpu_kernel void @launch() {
  ret void
}
