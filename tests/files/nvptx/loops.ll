; compile: sm_75 sm_90

; reject: nounroll
define void @counts(ptr %at, i32 %count) {
entry:
  br label %step
step:
  %index = phi i32 [ 0, %entry ], [ %next, %step ]
  store volatile i32 %index, ptr %at
  %next = add i32 %index, 1
  %done = icmp eq i32 %next, %count
  br i1 %done, label %exit, label %step
exit:
  ret void
}

; expect: $L__1: .pragma "nounroll";
define void @stays_rolled(ptr %at) {
entry:
  br label %step
step:
  %word = load volatile i32, ptr %at
  %again = icmp sgt i32 %word, 0
  br i1 %again, label %step, label %exit, !llvm.loop !0
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
