; Most of the syntax, for the round-trip and mutation tests.
source_filename = "tour.c"
target datalayout = "e-p5:32:32-A5"
$shared = comdat any
%outer = type { i8, %inner }
%inner = type <{ [2 x i16], float }>
%hidden = type opaque
@0 = private constant [3 x i8] c"a\0A\\"
@"odd name" = linkonce_odr global %outer { i8 -1, %inner zeroinitializer }, comdat($shared), align 4
@field = global ptr getelementptr inbounds (%outer, ptr @"odd name", i32 0, i32 1)
@foreign = external global %hidden
@other = alias i32 (i32, ptr), ptr @count

define i32 @count(i32 range(i32 0, -8), ptr align 4 %p) #0 {
  %slot = alloca i32, align 4, addrspace(5)
  br label %loop
done:
  %pair = cmpxchg weak ptr %p, i32 %next, i32 0 syncscope("agent") acq_rel monotonic, align 4
  %old = extractvalue { i32, i1 } %pair, 0
  call i32 (ptr, ...) @log(ptr @0, i32 %old) [ "note"(i32 1) ]
  ret i32 %2
loop:
  %i = phi i32 [ 0, %1 ], [ %next, %loop ]
  %next = add nuw nsw i32 %i, 1
  store volatile i32 %next, ptr addrspace(5) %slot, align 4, !nontemporal !0
  switch i32 %next, label %loop [ i32 9, label %done ]
}

define <2 x float> @lanes(<2 x float> nofpclass(nan pinf) %v, half %h) {
  %least = call nnan <2 x float> @llvm.minnum(<2 x float> %v, <2 x float> splat (float -inf))
  %narrow = call half @llvm.minnum(half %h, half 0xH3C00)
  %below = fcmp fast olt <2 x float> %least, <float 1.5, float 0x7FF4000000000000>
  %swapped = shufflevector <2 x float> %v, <2 x float> poison, <2 x i32> <i32 1, i32 poison>
  %picked = select <2 x i1> %below, <2 x float> %swapped, <2 x float> %v
  ret <2 x float> %picked
}

define void @guarded() personality ptr @log {
  invoke void asm "nop", ""() to label %fine unwind label %caught
fine:
  ret void
caught:
  %exception = landingpad { ptr, i32 } cleanup catch ptr null
  resume { ptr, i32 } %exception
}

declare i32 @log(ptr captures(none), ...)
attributes #0 = { nounwind memory(argmem: readwrite) denormal_fpenv(dynamic, float: preservesign|ieee) }
!notes = !{!0, !1}
!0 = !{i32 1}
!1 = !DIBasicType(name: "int", size: 32, flags: DIFlagPublic | DIFlagVector)
