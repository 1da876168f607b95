; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

define internal void @forever() {
  call void @forever()
  ret void
}

define amdgpu_kernel void @root() {
  call void @forever()
  ret void
}

; expect: .amdhsa_uses_dynamic_stack 1
; expect: .uses_dynamic_stack: true
