; compile: gfx1100
target triple = "amdgcn-amd-mesa3d"

define amdgpu_kernel void @add() {
  ret void
}

; expect: .amdgpu_hsa_kernel add
