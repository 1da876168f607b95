; compile: gfx1200
; expect: s_cbranch_execnz
; run: 100 -> 6
define i32 @count_down(i32 %n) {
entry:
  br label %loop
loop:
  %left = phi i32 [ %n, %entry ], [ %fewer, %loop ]
  %fewer = lshr i32 %left, 1
  %more = icmp ugt i32 %fewer, 7
  br i1 %more, label %loop, label %done
done:
  ret i32 %fewer
}
