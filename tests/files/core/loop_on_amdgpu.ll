; compile: gfx1200
; error: unsupported: a loop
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
