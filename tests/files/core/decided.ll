; compile: gfx1100 hexagonv75 sm_90

define void @report(i32 %code) {
  ret void
}

; No byte is over 255. With that branch gone, the phi decides the second.
; reject: report
; run: 0x1234 -> 0x34
define i32 @two_in_turn(i32 %x) {
entry:
  %byte = and i32 %x, 255
  %over = icmp ugt i32 %byte, 255
  br i1 %over, label %complain, label %join
complain:
  call void @report(i32 1)
  br label %join
join:
  %failed = phi i1 [ true, %complain ], [ false, %entry ]
  br i1 %failed, label %again, label %exit
again:
  call void @report(i32 2)
  br label %exit
exit:
  ret i32 %byte
}

; A NaN passes this clamp, and fails the test.
; expect: report
define void @nan_keeps_it_open(float %x) {
entry:
  %capped = call float @llvm.minimum.f32(float %x, float 1.0)
  %below = fcmp olt float %capped, 2.0
  br i1 %below, label %exit, label %complain
complain:
  call void @report(i32 3)
  br label %exit
exit:
  ret void
}
