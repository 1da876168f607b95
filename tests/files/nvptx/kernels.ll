; compile: sm_75 sm_90

@tile = internal addrspace(3) global [128 x i32] poison, align 16

; expect: .visible .entry reverse(
; expect: .param .u64 .ptr .global .align 4 reverse_param_0
; expect: .maxntid 128, 1
; expect: .minnctapersm 2
; expect: %tid.x
; expect: st.shared.b32
; expect: bar.sync 0
; expect: ld.shared.b32
define ptx_kernel void @reverse(ptr addrspace(1) align 4 %words) "nvvm.maxntid"="128,1" "nvvm.minctasm"="2" {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr addrspace(1) %words, i32 %id
  %word = load i32, ptr addrspace(1) %mine
  %slot = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %word, ptr addrspace(3) %slot
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %mirror = xor i32 %id, 127
  %other = getelementptr i32, ptr addrspace(3) @tile, i32 %mirror
  %swapped = load i32, ptr addrspace(3) %other
  store i32 %swapped, ptr addrspace(1) %mine
  ret void
}

; A predicate has no address, so a kernel gets its i1 as a byte.
; expect: .entry marked(
; expect: .param .u8 marked_param_0
; expect: .param .u16 marked_param_1
; expect: .param .f32 marked_param_2
; expect: .reqntid 1, 64
; expect: .maxnreg 40
; reject: .param .pred
define void @marked(i1 %on, i16 %count, float %scale, ptr %to) {
  %number = uitofp i16 %count to float
  %picked = select i1 %on, float %number, float %scale
  store float %picked, ptr %to
  ret void
}

; expect sm_90: .reqnctapercluster 2, 1, 1
; reject sm_75: .explicitcluster
define ptx_kernel void @clustered() "nvvm.cluster_dim"="2,1,1" {
  ret void
}

; Two reads of a clock stay two.
; expect: %clock
; expect: sub.s32
define i32 @elapsed() {
  %start = call i32 @llvm.nvvm.read.ptx.sreg.clock()
  call void @llvm.nvvm.membar.gl()
  %end = call i32 @llvm.nvvm.read.ptx.sreg.clock()
  %time = sub i32 %end, %start
  ret i32 %time
}

!nvvm.annotations = !{!0, !1}
!0 = !{ptr @marked, !"kernel", i32 1, !"reqntidy", i32 64}
!1 = !{ptr @marked, !"maxnreg", i32 40}
