; compile: gfx1100
target triple = "amdgcn--amdhsa"

define amdgpu_kernel void @nothing() {
  ret void
}

; expect: .amdgcn_target "amdgcn-unknown-amdhsa--gfx1100"
