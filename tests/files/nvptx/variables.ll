; compile: sm_90
; expect: .visible .global .align 1 .u8 ready = 1;
; expect: .visible .const .align 4 .f32 scale = 0f40200000;
; expect: .visible .global .align 2 .b16 one = 15360;
; expect: .global .align 4 .b8 record[12] = {7, 0, 0, 0, 1, 2};
; expect: .u64 links[3] = {generic(later)+8, later, handler};
; expect: .u8 unaligned[9] = {5, 0xFF(later), 0xFF00(later),
; expect: .b8 bits[1] = {13};
; expect: .extern .shared .align 16 .b8 dynamic[];
; expect: .common .global .align 8 .u64 total;
; expect: .const .align 1 .b8 $R___text_
; expect: .extern .func handler(
; reject: llvm

@ready = addrspace(1) global i1 true
@scale = addrspace(4) constant float 2.5
@one = global half 1.0
@record = internal global { i8, i16, i32, float } { i8 7, i16 0, i32 513, float 0.0 }
@links = global { ptr, ptr addrspace(1), ptr } {
  ptr getelementptr ([4 x i32], ptr addrspacecast (ptr addrspace(1) @later to ptr), i64 0, i64 2),
  ptr addrspace(1) @later, ptr @handler }
@unaligned = global <{ i8, ptr addrspace(1) }> <{ i8 5, ptr addrspace(1) @later }>
@later = addrspace(1) global [4 x i32] zeroinitializer
@bits = global <4 x i1> <i1 1, i1 0, i1 1, i1 1>
@dynamic = external addrspace(3) global [0 x i8], align 16
@total = common addrspace(1) global i64 0
@.text = private addrspace(4) constant [3 x i8] c"hi\00"
@llvm.used = appending global [1 x ptr] [ptr @one], section "llvm.metadata"

declare void @handler(i32)
