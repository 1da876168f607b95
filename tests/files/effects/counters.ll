; compile: hexagonv75 gfx1100 sm_90

; One counter serves for both, and its next value is computed where it needs no move.
; at-most sm_90: 8
; run: 6 -> 6
define i32 @same_start(i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %round = phi i32 [ 0, %entry ], [ %later, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %next = add nuw nsw i32 %i, 2
  %later = add i32 %round, 2
  %more = add i32 %sum, %i
  %done = icmp eq i32 %later, %count
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %more
}

; The test moves to the counter that is needed anyway.
; at-most sm_90: 9
; run: 6 -> 21
define i32 @other_start(i32 %count) {
entry:
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %later, %loop ]
  %i = phi i32 [ 5, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %next = add nuw nsw i32 %i, 2
  %later = add i32 %round, 2
  %more = add i32 %sum, %i
  %done = icmp eq i32 %later, %count
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %more
}

; The counter with the flags overflows while nothing reads it, and the other must go on counting.
; run: -56, 3 -> 3
define i8 @past_the_promise(i8 %count, i8 %reads) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %round = phi i8 [ 0, %entry ], [ %later, %loop ]
  %last = phi i8 [ 0, %entry ], [ %kept, %loop ]
  %next = add nsw i8 %i, 1
  %later = add i8 %round, 1
  %is_read = icmp ult i8 %round, %reads
  %kept = select i1 %is_read, i8 %next, i8 %last
  %done = icmp eq i8 %later, %count
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %kept
}

; They start apart on one way in and equal on the other.
; run: true, 1, 4 -> 26
; run: false, 1, 4 -> 6
define i32 @two_ways_in(i1 %apart, i32 %first, i32 %count) {
entry:
  br i1 %apart, label %loop, label %aside
aside:
  br label %loop
loop:
  %i = phi i32 [ 5, %entry ], [ %first, %aside ], [ %next, %loop ]
  %round = phi i32 [ 0, %entry ], [ %first, %aside ], [ %later, %loop ]
  %sum = phi i32 [ 0, %entry ], [ 0, %aside ], [ %more, %loop ]
  %next = add i32 %i, 1
  %later = add i32 %round, 1
  %more = add i32 %sum, %i
  %done = icmp eq i32 %later, %count
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %more
}

; Two counters that are only compared with each other never meet.
; run: 3 -> 3
define i32 @tested_together(i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = phi i32 [ 4, %entry ], [ %next.a, %loop ]
  %b = phi i32 [ 8, %entry ], [ %next.b, %loop ]
  %next = add i32 %i, 1
  %next.a = add i32 %a, 1
  %next.b = add i32 %b, 1
  %met = icmp eq i32 %next.a, %next.b
  %past = icmp uge i32 %next, %count
  %done = or i1 %met, %past
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %next
}
