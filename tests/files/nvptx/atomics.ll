; compile: sm_75 sm_90

; expect: atom.relaxed.gpu.global.add.u32
; expect: atom.acquire.cta.shared.min.s64
; expect: atom.release.sys.exch.b32
; expect sm_90: atom.acq_rel.cluster.global.inc.u32
; expect sm_75: atom.acq_rel.gpu.global.inc.u32
; reject: fence
define void @orders_and_scopes(ptr addrspace(1) %global, ptr addrspace(3) %shared, ptr %any) {
  %a = atomicrmw add ptr addrspace(1) %global, i32 1 syncscope("device") monotonic
  %b = atomicrmw min ptr addrspace(3) %shared, i64 -5 syncscope("block") acquire
  %c = atomicrmw xchg ptr %any, float 1.0 release
  %d = atomicrmw uinc_wrap ptr addrspace(1) %global, i32 9 syncscope("cluster") acq_rel
  ret void
}

; expect: fence.sc.gpu; atom.acquire.gpu.cas.b64
; expect: fence.sc.sys; ld.acquire.sys.b16
; expect: fence.sc.cta; st.relaxed.cta.b8
define i16 @sequential(ptr %at, i64 %old, i64 %new) {
  %pair = cmpxchg ptr %at, i64 %old, i64 %new syncscope("device") seq_cst monotonic
  %half = load atomic i16, ptr %at seq_cst, align 2
  store atomic i8 1, ptr %at syncscope("block") seq_cst, align 1
  ret i16 %half
}

; expect: fence.acq_rel.sys
; expect: fence.sc.cta
define void @fences() {
  fence release
  fence syncscope("block") seq_cst
  ret void
}

; expect: atom.relaxed.sys.cas.b32
; expect: bra
define i8 @on_the_containing_word(ptr %at, i8 %x) {
  %old = atomicrmw umax ptr %at, i8 %x monotonic
  ret i8 %old
}

; expect: add.noftz.f16
; expect: add.noftz.f16x2
; expect: add.f64
; expect sm_90: add.noftz.bf16
; reject sm_90: cas
define void @sums_that_keep_subnormals(ptr %at, half %h, <2 x half> %pair, bfloat %b) {
  %a = atomicrmw fadd ptr %at, half %h monotonic
  %c = atomicrmw fadd ptr %at, <2 x half> %pair monotonic
  %d = atomicrmw fsub ptr %at, double 1.0 monotonic
  %e = atomicrmw fadd ptr %at, bfloat %b monotonic
  ret void
}

; In global memory the instruction flushes subnormals, so a small addend takes a loop.
; expect: atom.relaxed.sys.global.add.f32
; expect: atom.relaxed.sys.global.cas.b32
define float @any_addend(ptr addrspace(1) %at, float %x) {
  %old = atomicrmw fadd ptr addrspace(1) %at, float %x monotonic
  %again = atomicrmw fadd ptr addrspace(1) %at, float %old monotonic
  ret float %again
}

; reject: cas
define void @exact_as_they_are(ptr addrspace(1) %global, ptr addrspace(3) %shared, float %x) {
  %a = atomicrmw fadd ptr addrspace(1) %global, float 1.0 monotonic
  %b = atomicrmw fadd ptr addrspace(3) %shared, float %x monotonic
  ret void
}

; reject: cas
define void @flushing(ptr addrspace(1) %at, float %x) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %old = atomicrmw fadd ptr addrspace(1) %at, float %x monotonic
  ret void
}

; expect: atom.relaxed.cta.add.u32
; expect: atom.relaxed.sys.cas.b64
; expect: atom.relaxed.gpu.dec.u32
define i64 @scoped_intrinsics(ptr %at) {
  %a = call i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0(ptr %at, i32 1)
  %b = call i32 @llvm.nvvm.atomic.load.dec.32.p0(ptr %at, i32 %a)
  %old = call i64 @llvm.nvvm.atomic.cas.gen.i.sys.i64.p0(ptr %at, i64 1, i64 2)
  ret i64 %old
}

; reject: atom
define i32 @no_other_thread_sees_the_frame(ptr addrspace(5) %at) {
  %old = atomicrmw add ptr addrspace(5) %at, i32 1 seq_cst
  ret i32 %old
}
