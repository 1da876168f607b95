; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

@tile = internal addrspace(3) global [10 x i32] poison
@flag = internal addrspace(3) global i8 poison
@rest = external addrspace(3) global [0 x double]

; One load brings all three arguments, and the index needs no 64-bit sum.
; expect gfx942: s_load_dwordx8
; expect gfx1100 gfx1200: s_load_b256
; reject: v_add_co
; reject: v_and_b32
define amdgpu_kernel void @scale(ptr addrspace(1) noalias readonly %in, ptr addrspace(1) noalias %out, float %by) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %id
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  %x = load float, ptr addrspace(1) %from
  %y = fmul float %x, %by
  store float %y, ptr addrspace(1) %to
  ret void
}

; expect gfx1200: ttmp7
; expect gfx1250: HW_REG_IB_STS2
define amdgpu_kernel void @shapes(ptr addrspace(1) %out, i8 %byte, <3 x i32> %triple, <{ i8, i64, i16 }> %packed, ptr addrspace(4) byref({ i32, i64 }) %record) {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  %long = extractvalue <{ i8, i64, i16 }> %packed, 1
  %field = load i32, ptr addrspace(4) %record
  store volatile i32 %y, ptr addrspace(1) %out
  store volatile i32 %z, ptr addrspace(1) %out
  store volatile i8 %byte, ptr addrspace(1) %out
  store volatile <3 x i32> %triple, ptr addrspace(1) %out
  store volatile i64 %long, ptr addrspace(1) %out
  store volatile i32 %field, ptr addrspace(1) %out
  ret void
}

; The size of the group is half a word, and still comes by a scalar load.
; reject: global_load
define amdgpu_kernel void @group_size(ptr addrspace(1) %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %at = getelementptr i8, ptr addrspace(4) %hidden, i64 14
  %size = load i16, ptr addrspace(4) %at, align 2
  store i16 %size, ptr addrspace(1) %out
  ret void
}

; Dynamic memory follows the variables, at its own alignment.
; expect: offset:40
; expect: offset:48
; expect gfx1100: s_barrier
; expect gfx1200: s_barrier_signal -1
define amdgpu_kernel void @local(i32 %x, double %y) #0 {
  store i32 %x, ptr addrspace(3) @tile
  call void @llvm.amdgcn.s.barrier()
  store volatile i8 1, ptr addrspace(3) @flag
  store volatile double %y, ptr addrspace(3) @rest
  ret void
}

; reject: s_barrier
define amdgpu_kernel void @one_wave() "amdgpu-flat-work-group-size"="1,32" {
  call void @llvm.amdgcn.s.barrier()
  ret void
}

; expect gfx1030: s_add_u32 s0, s0, s7
; expect gfx942 gfx1100: s_mov_b32 s33, 0x1000
define amdgpu_kernel void @stack(i32 %x) #0 {
  %words = alloca [2048 x i32], addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %words, i32 2047
  %any = getelementptr i32, ptr addrspace(5) %words, i32 %x
  store volatile i32 %x, ptr addrspace(5) %last
  store volatile i32 %x, ptr addrspace(5) %any
  ret void
}

; A name stays text, whatever YAML or the assembler would make of it.
define amdgpu_kernel void @"true; #1"(i32 %"null: [") {
  ret void
}

attributes #0 = { "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-dispatch-id" "amdgpu-no-flat-scratch-init" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "amdgpu-no-workgroup-id-y" "amdgpu-no-cluster-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-cluster-id-z" }
