; compile: hexagonv75 gfx1100 sm_90

@table = constant [16 x i32] [i32 2, i32 3, i32 5, i32 7, i32 11, i32 13, i32 17, i32 19,
                              i32 23, i32 29, i32 31, i32 37, i32 41, i32 43, i32 47, i32 53]

; The address takes one addition a round, and the second load an offset.
; expect sm_90: +4]
; run: 1, 4, 3 -> 1135
; run: 12, -5, 3 -> 2235
define i32 @column(i32 %first, i32 %pitch, i32 %rows) {
entry:
  br label %loop
loop:
  %row = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %start = mul nsw i32 %row, %pitch
  %index = add nsw i32 %start, %first
  %at = getelementptr inbounds i32, ptr @table, i32 %index
  %a = load i32, ptr %at
  %beside = add nsw i32 %index, 1
  %after = getelementptr inbounds i32, ptr @table, i32 %beside
  %b = load i32, ptr %after
  %product = mul i32 %a, %b
  %more = add i32 %sum, %product
  %next = add nsw i32 %row, 1
  %done = icmp eq i32 %next, %rows
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %more
}

; Without flags the index wraps, so its constant is no offset and its counter no induction.
; reject sm_90: +1008]
; run: 6 -> 36
define i32 @wrapping(i8 %first) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %first, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %earlier = add i8 %i, -4
  %index = zext i8 %earlier to i32
  %at = getelementptr i32, ptr @table, i32 %index
  %prime = load i32, ptr %at
  %more = add i32 %sum, %prime
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, 10
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %more
}

; The sum is not negative, though its operand may be.
; run: -2 -> 5
; run: 3 -> 19
define i32 @from_below(i16 %i) {
  %later = add i16 %i, 4
  %index = zext nneg i16 %later to i32
  %at = getelementptr i32, ptr @table, i32 %index
  %r = load i32, ptr %at
  ret i32 %r
}
