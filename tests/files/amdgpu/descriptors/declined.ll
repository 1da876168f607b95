; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

define amdgpu_kernel void @fill(ptr addrspace(1) noalias writeonly %out, i16 %x) #0 !reqd_work_group_size !0 {
  store i16 %x, ptr addrspace(1) %out
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,64" "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-dispatch-id" "amdgpu-no-flat-scratch-init" "amdgpu-no-workgroup-id-z" "amdgpu-no-cluster-id-z" "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
!0 = !{i32 32, i32 2, i32 1}

; gfx1100 pads a launch of 32 lanes to 16 scalar registers, and gfx10 passes the stack's descriptor.
; expect gfx1100: .amdhsa_user_sgpr_count 14
; expect gfx1010 gfx1030: .amdhsa_user_sgpr_count 6
; expect gfx942 gfx1100+wavefrontsize64 gfx1200: .amdhsa_user_sgpr_count 2
; expect: .amdhsa_kernarg_size 12
; expect: .amdhsa_user_sgpr_dispatch_ptr 0
; expect: .amdhsa_system_sgpr_workgroup_id_y 1 .amdhsa_system_sgpr_workgroup_id_z 0
; expect: .amdhsa_system_vgpr_workitem_id 1
; expect: .amdhsa_float_denorm_mode_32 0 .amdhsa_float_denorm_mode_16_64 3
; expect: .reqd_workgroup_size: [32, 2, 1]
; expect: .max_flat_workgroup_size: 64
; expect: .value_kind: global_buffer .address_space: global .actual_access: write_only
; expect: .offset: 8 .size: 2 .value_kind: by_value
; reject: hidden_
