; compile: sm_90

target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"

@scratch = external addrspace(3) global [0 x i8], align 16

; expect: mov.u32 %r1, scratch
; expect: st.shared.b32 [%r
; expect: atom.relaxed.cta.shared.add.u32
; reject: .b64
define void @in_dynamic_shared_memory(i32 %index) {
  %at = getelementptr i32, ptr addrspace(3) @scratch, i32 %index
  store i32 %index, ptr addrspace(3) %at
  %old = atomicrmw add ptr addrspace(3) %at, i32 1 syncscope("block") monotonic
  ret void
}

; expect: .param .b32 widened_param_0
; expect: cvta.shared.u64
define ptr @widened(ptr addrspace(3) %at) {
  %generic = addrspacecast ptr addrspace(3) %at to ptr
  ret ptr %generic
}

; expect: .reg .b32 %frame
define i32 @on_the_stack(i32 %index, ptr byval(i32) %word) {
  %words = alloca [4 x i32]
  %at = getelementptr i32, ptr %words, i32 %index
  store volatile ptr %word, ptr %words
  %found = load volatile i32, ptr %at
  ret i32 %found
}

; expect: .extern .shared .align 16 .b8 scratch[];
