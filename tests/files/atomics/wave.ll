; compile: gfx942 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

declare i32 @llvm.amdgcn.workitem.id.x()

; expect: s_bcnt1_i32
; reject: _dpp
define amdgpu_kernel void @uniform_sum(ptr addrspace(1) %cell, i32 %x) {
  atomicrmw add ptr addrspace(1) %cell, i32 %x syncscope("agent") monotonic
  ret void
}

; expect: v_min_i32_dpp
; expect gfx942: wave_shr:1
; expect gfx1100 gfx1200: v_permlanex16_b32
; expect: v_readfirstlane_b32
define amdgpu_kernel void @least_with_result(ptr addrspace(3) %cell, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %old = atomicrmw min ptr addrspace(3) %cell, i32 %id syncscope("workgroup") seq_cst
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %old, ptr addrspace(1) %at
  ret void
}

; One lane runs the loop of compare-and-swap.
; expect: row_shr:8
; expect: cmpswap
define amdgpu_kernel void @greatest_double(ptr addrspace(1) %cell) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %x = uitofp i32 %id to double
  atomicrmw fmaximum ptr addrspace(1) %cell, double %x monotonic
  ret void
}

; expect: row_shr:8
define i64 @in_a_callee(ptr addrspace(1) inreg %cell, i64 %x) {
  %old = atomicrmw sub ptr addrspace(1) %cell, i64 %x syncscope("agent") monotonic, !amdgpu.no.remote.memory !{}
  ret i64 %old
}

; expect: v_xor_b32_dpp
; expect: buffer_atomic_xor
define amdgpu_kernel void @through_a_descriptor(<4 x i32> %buffer) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call i32 @llvm.amdgcn.raw.buffer.atomic.xor.i32(i32 %id, <4 x i32> %buffer, i32 0, i32 0, i32 0)
  ret void
}

; reject: exec
define amdgpu_kernel void @volatile_stays(ptr addrspace(3) %cell) {
  atomicrmw volatile add ptr addrspace(3) %cell, i32 1 monotonic
  ret void
}

; reject: exec
define amdgpu_kernel void @strict_sum_stays(ptr addrspace(3) %cell, float %x) strictfp {
  atomicrmw fadd ptr addrspace(3) %cell, float %x monotonic
  ret void
}

; reject: exec
define amdgpu_kernel void @each_lane_its_own_cell(ptr addrspace(3) %cells) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %cell = getelementptr i32, ptr addrspace(3) %cells, i32 %id
  atomicrmw add ptr addrspace(3) %cell, i32 1 monotonic
  ret void
}

; reject: s_bcnt1_i32
define amdgpu_kernel void @already_elected(ptr addrspace(3) %cell, i32 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %lane = and i32 %id, 63
  %leads = icmp eq i32 %lane, 0
  br i1 %leads, label %update, label %done
update:
  atomicrmw add ptr addrspace(3) %cell, i32 %x monotonic
  br label %done
done:
  ret void
}

; expect: s_bcnt1_i32
define amdgpu_kernel void @every_other_lane(ptr addrspace(3) %cell, i32 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = and i32 %id, 1
  %even = icmp eq i32 %low, 0
  br i1 %even, label %update, label %done
update:
  atomicrmw add ptr addrspace(3) %cell, i32 %x monotonic
  br label %done
done:
  ret void
}

; The address may lead to each lane's own stack.
; reject: s_bcnt1_i32
define i32 @flat_may_be_private(ptr inreg %cell) {
  %old = atomicrmw add ptr %cell, i32 1 monotonic
  ret i32 %old
}

; expect: s_bcnt1_i32
define i32 @flat_but_not_private(ptr inreg %cell) {
  %old = atomicrmw add ptr %cell, i32 1 monotonic, !noalias.addrspace !{i32 5, i32 6}
  ret i32 %old
}

; From -0, taking away 1 and then -1 leaves +0, but taking away their sum leaves -0.
; reject: v_sub_f32
; reject: v_subrev_f32
define amdgpu_kernel void @difference_is_a_sum(ptr addrspace(1) %cell) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %x = uitofp i32 %id to float
  atomicrmw fsub ptr addrspace(1) %cell, float %x monotonic
  ret void
}
