; compile: sm_75 sm_90

@count = addrspace(1) global i32 0

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

; ptxas merges this one itself.
; reject: activemask
define ptx_kernel void @word_sum(ptr addrspace(1) %cell) {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  atomicrmw add ptr addrspace(1) %cell, i32 %id monotonic
  ret void
}

; But not in a function.
; expect sm_90: redux.sync.add
; expect sm_75: shfl.sync.idx
define void @word_sum_in_a_function(i32 %x) {
  atomicrmw add ptr addrspace(1) @count, i32 %x monotonic
  ret void
}

; expect: shfl.sync.idx
define ptx_kernel void @wide_sum(ptr addrspace(1) %cell) {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %x = zext i32 %id to i64
  atomicrmw add ptr addrspace(1) %cell, i64 %x monotonic
  ret void
}

; A shuffle orders no memory.
; reject: activemask
define ptx_kernel void @releasing(ptr addrspace(1) %cell, i64 %x) {
  atomicrmw umax ptr addrspace(1) %cell, i64 %x release
  ret void
}

; reject: activemask
define ptx_kernel void @float_sum_is_exact(ptr addrspace(1) %cell, double %x) {
  atomicrmw fadd ptr addrspace(1) %cell, double %x monotonic
  ret void
}

; Threads that meet here may be in different rounds, and so at different cells.
; reject: activemask
define ptx_kernel void @cell_of_the_round(ptr addrspace(1) %cells, i64 %x, i32 %n) {
entry:
  br label %round
round:
  %i = phi i32 [ 0, %entry ], [ %next, %round ]
  %cell = getelementptr i64, ptr addrspace(1) %cells, i32 %i
  atomicrmw umax ptr addrspace(1) %cell, i64 %x monotonic
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %round, label %done
done:
  ret void
}

; The fence releases through each thread's own atomic.
; reject: activemask
define ptx_kernel void @after_a_fence(ptr addrspace(1) %cell, i64 %x) {
  fence release
  atomicrmw umax ptr addrspace(1) %cell, i64 %x monotonic
  ret void
}

; reject: activemask
define ptx_kernel void @after_a_thread_fence(ptr addrspace(1) %cell, i64 %x) {
  call void @llvm.nvvm.membar.gl()
  atomicrmw umax ptr addrspace(1) %cell, i64 %x monotonic
  ret void
}
