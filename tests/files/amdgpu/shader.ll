; compile: gfx942 gfx1010 gfx1100 gfx1250
target triple = "amdgcn-amd-mesa3d"

; A shader is not in IEEE mode, has no caller to wait for, and runs on into the driver's epilogue.
; expect: v0, s0, v0
; reject: s_wait
; reject: pc_
; reject: s_endpgm
; at-most gfx942 gfx1010 gfx1100: 1
define amdgpu_ps float @least(float inreg %a, float %b) {
  %result = call float @llvm.minimumnum.f32(float %a, float %b)
  ret float %result
}

; expect: s_endpgm
; expect gfx1250: HW_REG_WAVE_MODE
define amdgpu_ps void @stores(ptr addrspace(1) %p, i32 %a) {
  store i32 %a, ptr addrspace(1) %p
  ret void
}

; expect: s_xor_b32 s0, s0, s1
define amdgpu_ps i32 @uniform_integer(i32 inreg %a, i32 inreg %b) {
  %result = xor i32 %a, %b
  ret i32 %result
}

; expect gfx942 gfx1010 gfx1100: v_readfirstlane_b32 s0, v0
; expect gfx1250: s_cvt_i32_f32 s0, s0
define amdgpu_ps i32 @uniform_conversion(float inreg %a) {
  %result = fptosi float %a to i32
  ret i32 %result
}

; expect: .AMDGPU.config
