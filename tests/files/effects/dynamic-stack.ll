; compile: hexagonv75 sm_90

; Each round's array is given back, so the stack does not grow.
; run: 40 -> 860
define i32 @arrays_in_a_loop(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %mark = call ptr @llvm.stacksave.p0()
  %array = alloca i32, i32 %i, align 16
  %last = add i32 %i, -1
  %end = getelementptr i32, ptr %array, i32 %last
  store i32 1, ptr %array
  store i32 %i, ptr %end
  %first = load volatile i32, ptr %array
  %final = load volatile i32, ptr %end
  %both = add i32 %first, %final
  %more = add i32 %sum, %both
  call void @llvm.stackrestore.p0(ptr %mark)
  %next = add i32 %i, 1
  %done = icmp eq i32 %i, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %more
}
