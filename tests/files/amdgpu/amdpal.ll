; compile: gfx942 gfx1030 gfx1100 gfx1200
target triple = "amdgcn-amd-amdpal"

@cell = internal addrspace(3) global i32 poison

; expect gfx1030: s_load_dwordx4 s[96:99], s[96:97], 0x0
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %x) {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %slot
  store i32 %x, ptr addrspace(1) %out
  ret void
}

; expect: s_endpgm
define amdgpu_cs void @compute(i32 inreg %x, float %y) {
  %slot = alloca float, addrspace(5)
  store volatile float %y, ptr addrspace(5) %slot
  store i32 %x, ptr addrspace(3) @cell
  ret void
}

; An integer leaves in a scalar register, so it is the first lane's.
; expect: v_readfirstlane_b32 s0, v0
; reject: s_endpgm
define amdgpu_vs i32 @vertex(i32 %x) {
  ret i32 %x
}

; expect: .entry_point: _amdgpu_vs_main
