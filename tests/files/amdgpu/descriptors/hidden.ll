; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

@tile = internal addrspace(3) global [10 x i32] poison
@flag = internal addrspace(3) global i8 poison
@rest = external addrspace(3) global [0 x double]

define amdgpu_kernel void @local(i32 %x, <3 x i32> %triple, ptr addrspace(3) align 8 %more) {
  store i32 %x, ptr addrspace(3) @tile
  store i8 1, ptr addrspace(3) @flag
  store double 1.0, ptr addrspace(3) @rest
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}

; expect: .amdhsa_group_segment_fixed_size 48
; expect: .amdhsa_kernarg_size 296
; expect: .amdhsa_system_vgpr_workitem_id 2
; expect: .kernarg_segment_align: 16
; expect: .offset: 32 .size: 4 .value_kind: dynamic_shared_pointer .address_space: local .pointee_align: 8
; expect: .offset: 54 .size: 2 .value_kind: hidden_group_size_y
; expect: .offset: 160 .size: 4 .value_kind: hidden_dynamic_lds_size
