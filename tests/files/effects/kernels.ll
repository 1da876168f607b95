; compile: sm_90

@tile = addrspace(3) global [64 x float] undef, align 16

; expect: ld.global.nc.v4
; expect: st.global.v4
define ptx_kernel void @neighbours(ptr noalias readonly %in, ptr %out) {
  %in.1 = getelementptr i32, ptr %in, i64 1
  %in.2 = getelementptr i32, ptr %in, i64 2
  %in.3 = getelementptr i32, ptr %in, i64 3
  %out.1 = getelementptr i32, ptr %out, i64 1
  %out.2 = getelementptr i32, ptr %out, i64 2
  %out.3 = getelementptr i32, ptr %out, i64 3
  %d = load i32, ptr %in.3
  store i32 %d, ptr %out, align 16
  %c = load i32, ptr %in.2
  store i32 %c, ptr %out.1
  %b = load i32, ptr %in.1
  store i32 %b, ptr %out.2
  %a = load i32, ptr %in, align 16
  store i32 %a, ptr %out.3
  ret void
}

; Either store may change what the next load reads.
; reject: .nc
; reject: .b64 [
; reject: ld.global.b64
define ptx_kernel void @overlapping(ptr %in, ptr %out) {
  %in.1 = getelementptr i32, ptr %in, i64 1
  %out.1 = getelementptr i32, ptr %out, i64 1
  %a = load i32, ptr %in, align 8
  store i32 %a, ptr %out, align 8
  %b = load i32, ptr %in.1
  store i32 %b, ptr %out.1
  ret void
}

; reject: .v4
; reject: ld.global.b64
define ptx_kernel void @misaligned(ptr %p) {
  %all = load <4 x i32>, ptr %p, align 4
  %sum = call i32 @llvm.vector.reduce.add(<4 x i32> %all)
  store i32 %sum, ptr %p
  ret void
}

; The only store goes to another object.
; expect: ld.global.nc
define ptx_kernel void @unwritten(ptr %in, ptr noalias %out) {
  %x = load i32, ptr %in
  store i32 %x, ptr %out
  ret void
}

; Another kernel may write the data before it sets the flag.
; reject: .nc
define ptx_kernel void @after_a_flag(ptr noalias %flag, ptr %in, ptr noalias %out) {
  %seen = load atomic i32, ptr %flag acquire, align 4
  %x = load i32, ptr %in
  store i32 %x, ptr %out
  ret void
}

; Its caller may have written it.
; reject: .nc
define i32 @in_a_function(ptr addrspace(1) noalias readonly %in) {
  %x = load i32, ptr addrspace(1) %in
  ret i32 %x
}

; expect: ld.global.nc
define i32 @invariant(ptr addrspace(1) %in) {
  %x = load i32, ptr addrspace(1) %in, !invariant.load !{}
  ret i32 %x
}

; The pointer passes through an object, a phi and a select, and stays in shared memory.
; expect: st.shared
define void @walk(i1 %skips, i32 %n) {
entry:
  %slot = alloca ptr
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %slot
  %start = load ptr, ptr %slot
  br label %loop
loop:
  %at = phi ptr [ %start, %entry ], [ %next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %count, %loop ]
  store float 0.0, ptr %at
  %near = getelementptr float, ptr %at, i32 1
  %far = getelementptr float, ptr %at, i32 2
  %next = select i1 %skips, ptr %far, ptr %near
  %count = add i32 %i, 1
  %done = icmp eq i32 %count, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; reject: st.shared
; reject: st.global
define ptx_kernel void @either_space(i1 %is_shared, ptr %global) {
  %at = select i1 %is_shared, ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %global
  store float 0.0, ptr %at
  ret void
}

; reject: ld.global
define i32 @just_stored(ptr addrspace(1) noalias %p, ptr addrspace(1) %q, i32 %x) {
  store i32 %x, ptr addrspace(1) %p
  store i32 0, ptr addrspace(1) %q
  %r = load i32, ptr addrspace(1) %p
  ret i32 %r
}

; Another thread may store between the barriers.
; expect: ld.shared
define float @across_a_barrier(float %x) {
  store float %x, ptr addrspace(3) @tile
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %r = load float, ptr addrspace(3) @tile
  ret float %r
}

; A float cannot overwrite an int.
; reject: ld.global
define i32 @other_type(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %x) {
  store i32 %x, ptr addrspace(1) %p, !tbaa !{!2, !2, i64 0}
  store float 0.0, ptr addrspace(1) %q, !tbaa !{!3, !3, i64 0}
  %r = load i32, ptr addrspace(1) %p, !tbaa !{!2, !2, i64 0}
  ret i32 %r
}

; A char can.
; expect: ld.global
define i32 @any_type(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %x) {
  store float 0.0, ptr addrspace(1) %q, !tbaa !{!3, !3, i64 0}
  store i32 %x, ptr addrspace(1) %p, !tbaa !{!2, !2, i64 0}
  store i8 0, ptr addrspace(1) %q, !tbaa !{!1, !1, i64 0}
  %r = load i32, ptr addrspace(1) %p, !tbaa !{!2, !2, i64 0}
  ret i32 %r
}

!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
