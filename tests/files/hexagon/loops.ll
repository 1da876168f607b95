; compile: hexagonv68

@numbers = constant [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8]

; The index becomes a pointer that the load moves on, and the test a count.
; expect: loop0(
; expect: ++#4)
; expect: :endloop0
; reject: cmp.
; run: 1 -> 1
; run: 8 -> 36
define i32 @sum(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr inbounds i32, ptr @numbers, i32 %i
  %number = load i32, ptr %at
  %more = add i32 %total, %number
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %end, label %loop
end:
  ret i32 %more
}

; With 0 this runs 2^32 times, and the hardware would run it once.
; reject: loop0
; run: 3 -> 27
define i32 @may_go_all_the_way_round(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %power = phi i32 [ 1, %entry ], [ %more, %loop ]
  %more = mul i32 %power, 3
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %end, label %loop
end:
  ret i32 %more
}

; The counter may step over the limit, and then never ends the loop.
; reject: loop0
; run: 8 -> 9
define i32 @may_miss_its_limit(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %power = phi i32 [ 1, %entry ], [ %more, %loop ]
  %more = mul i32 %power, 3
  %next = add i32 %i, 4
  %done = icmp eq i32 %next, %n
  br i1 %done, label %end, label %loop
end:
  ret i32 %more
}

; expect: loop1(
; expect: loop0(
; expect: :endloop1
; run: 2, 3 -> 729
; run: -5, 1 -> 3
; run: 3, -2147483648 -> 27
define i32 @nested(i32 %rows, i32 %columns) {
entry:
  br label %outer
outer:
  %row = phi i32 [ 0, %entry ], [ %next_row, %after ]
  %start = phi i32 [ 1, %entry ], [ %more, %after ]
  br label %inner
inner:
  %column = phi i32 [ 0, %outer ], [ %next_column, %inner ]
  %power = phi i32 [ %start, %outer ], [ %more, %inner ]
  %more = mul i32 %power, 3
  %next_column = add nsw i32 %column, 1
  %in_row = icmp slt i32 %next_column, %columns
  br i1 %in_row, label %inner, label %after
after:
  %next_row = add nsw i32 %row, 1
  %in_table = icmp slt i32 %next_row, %rows
  br i1 %in_table, label %outer, label %end
end:
  ret i32 %more
}

; The division is a call, and the callee may use the counters.
; reject: loop0
; run: 3, 1000 -> 166
define i32 @with_a_call(i32 %n, i32 %first) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %rest = phi i32 [ %first, %entry ], [ %less, %loop ]
  %next = add nuw i32 %i, 1
  %less = udiv i32 %rest, %next
  %done = icmp eq i32 %next, %n
  br i1 %done, label %end, label %loop
end:
  ret i32 %less
}
