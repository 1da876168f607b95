; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

; expect gfx942: buffer_wbl2 sc1
; expect gfx942: global_atomic_add v0, v[0:1], v2, off sc0
; expect gfx942: buffer_inv sc1
; expect gfx1030 gfx1100: buffer_gl1_inv
; expect gfx1100: global_atomic_add_u32 v0, v[0:1], v2, off glc
; expect gfx1200 gfx1250: th:TH_ATOMIC_RETURN scope:SCOPE_DEV
; expect gfx1200 gfx1250: global_inv scope:SCOPE_DEV
; expect gfx1250: global_wb scope:SCOPE_DEV
; reject gfx1200: global_wb
define i32 @on_device(ptr addrspace(1) %p, i32 %x) {
  %old = atomicrmw add ptr addrspace(1) %p, i32 %x syncscope("agent") acq_rel
  ret i32 %old
}

; reject: _inv
; reject: _wb
; reject: glc
; reject: RETURN
define void @relaxed(ptr addrspace(1) %p, i64 %x) {
  %old = atomicrmw umax ptr addrspace(1) %p, i64 %x syncscope("agent") monotonic, !amdgpu.no.remote.memory !{}
  ret void
}

; Without a promise about the memory, only gfx1250 has this at the system's scope.
; expect gfx942 gfx1030 gfx1100 gfx1200: _atomic_cmpswap
; reject gfx1250: _atomic_cmpswap
define i32 @across_the_bus(ptr %p, i32 %x) {
  %old = atomicrmw or ptr %p, i32 %x monotonic
  ret i32 %old
}

; expect gfx942 gfx1100 gfx1200: global_atomic_add_f32
; expect gfx1010 gfx1030: global_atomic_cmpswap
define float @sum(ptr addrspace(1) %p, float %x) {
  %old = atomicrmw fadd ptr addrspace(1) %p, float %x syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !{}
  ret float %old
}

; expect gfx942: global_atomic_min_f64
; expect gfx1030: global_atomic_fmin_x2
; expect gfx1100 gfx1200: global_atomic_cmpswap_b64
; expect gfx1250: global_atomic_min_num_f64
define double @least(ptr addrspace(1) %p, double %x) {
  %old = atomicrmw fmin ptr addrspace(1) %p, double %x syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !{}
  ret double %old
}

; expect gfx942 gfx1200: ds_pk_add_rtn_f16
; expect gfx1100: ds_cmpstore_rtn_b32
define <2 x half> @halves(ptr addrspace(3) %p, <2 x half> %x) {
  %old = atomicrmw fadd ptr addrspace(3) %p, <2 x half> %x monotonic
  ret <2 x half> %old
}

; gfx11 swapped the two values.
; expect gfx942 gfx1030: ds_cmpst_rtn_b32 v0, v0, v1, v2
; expect gfx1100 gfx1200: ds_cmpstore_rtn_b32 v0, v0, v2, v1
define i32 @swap_if(ptr addrspace(3) %p, i32 %expected, i32 %new) {
  %pair = cmpxchg ptr addrspace(3) %p, i32 %expected, i32 %new monotonic monotonic
  %old = extractvalue { i32, i1 } %pair, 0
  ret i32 %old
}

; expect gfx942: global_load_ushort v0, v[0:1], off sc0 sc1
; expect gfx1030: global_load_ushort v0, v[0:1], off glc dlc
; expect gfx1200: global_inv scope:SCOPE_SYS
define i16 @acquire(ptr addrspace(1) %p) {
  %x = load atomic i16, ptr addrspace(1) %p acquire, align 2
  ret i16 %x
}

; expect gfx942: buffer_wbl2 sc0 sc1
; expect gfx1100: s_waitcnt_vscnt null, 0x0
; expect gfx1200: global_wb scope:SCOPE_SYS
; reject: _inv
define void @release(ptr %p, i64 %x) {
  store atomic i64 %x, ptr %p release, align 8
  ret void
}

; A group spans two first caches on RDNA only.
; expect gfx1030 gfx1100: buffer_gl0_inv
; expect gfx1200: global_inv scope:SCOPE_SE
; reject: buffer_gl1_inv
; reject gfx942 gfx1250: _inv
define void @group_fence() {
  fence syncscope("workgroup") acq_rel
  ret void
}

; at-most: 0
define void @wave_fence() {
  fence syncscope("wavefront") seq_cst
  ret void
}

; expect: cmpswap
define i8 @byte(ptr addrspace(1) %p, i8 %x) {
  %old = atomicrmw add ptr addrspace(1) %p, i8 %x syncscope("agent") monotonic
  ret i8 %old
}

; The hardware's wide atomics miss private memory, so lanes that point there load and store.
; expect: flat_atomic_add
; expect gfx942 gfx1030 gfx1100 gfx1200: src_private_base
define i64 @maybe_private(ptr %p, i64 %x) {
  %old = atomicrmw add ptr %p, i64 %x monotonic
  ret i64 %old
}

; expect gfx942 gfx1030 gfx1100 gfx1200: src_private_base
define void @sum_maybe_private(ptr %p, double %x) {
  %old = atomicrmw fadd ptr %p, double %x syncscope("agent") monotonic
  ret void
}

; reject: src_private_base
define i64 @never_private(ptr %p, i64 %x) {
  %old = atomicrmw add ptr %p, i64 %x monotonic, !noalias.addrspace !{i32 5, i32 6}
  ret i64 %old
}
