; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

@cell = internal addrspace(3) global i32 poison

define internal void @inner() {
  %words = alloca [25 x i32], addrspace(5)
  store volatile i32 0, ptr addrspace(5) %words
  store i32 0, ptr addrspace(3) @cell
  call void asm sideeffect "", "~{v50}"()
  ret void
}

define internal void @outer() {
  call void @inner()
  ret void
}

define amdgpu_kernel void @root() {
  call void @outer()
  ret void
}

; The kernel provides the stack, the registers and the local variable of its callees.
; expect: .amdhsa_group_segment_fixed_size 4
; expect: .amdhsa_private_segment_fixed_size 116
; expect: .amdhsa_uses_dynamic_stack 0
; expect: .amdhsa_next_free_vgpr 51
