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

; The whole sum fits in 32 bits, but not without the subtraction, so the constant stays inside.
; run: -1, 1 -> 11
define i32 @less_before_sum(i32 %x, i32 %y) {
  %less = sub nuw i32 %x, 1
  %sum = add nuw i32 %less, %y
  %wide = zext i32 %sum to i64
  %index = sub i64 %wide, 4294967291
  %at = getelementptr i32, ptr @table, i64 %index
  %r = load i32, ptr %at
  ret i32 %r
}

; Neither side of the sum is negative, though what one is computed from is.
; run: -3, 1 -> 5
define i32 @sum_from_below(i32 %x, i32 %y) {
  %more = add nsw i32 %x, 4
  %sum = add nuw nsw i32 %more, %y
  %index = zext nneg i32 %sum to i64
  %at = getelementptr i32, ptr @table, i64 %index
  %r = load i32, ptr %at
  ret i32 %r
}

; A sum that is not negative has no negative part, so `nsw` alone makes the product a line.
; reject sm_90: shl
; expect sm_90: +16]
; run: 1, 4 -> 88
define i32 @unrolled_column(i32 %first, i32 %rows) {
entry:
  br label %loop
loop:
  %row = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %most, %loop ]
  %start = shl nsw i32 %row, 2
  %index = add nuw nsw i32 %start, %first
  %wide = zext nneg i32 %index to i64
  %at = getelementptr inbounds i32, ptr @table, i64 %wide
  %a = load i32, ptr %at
  %odd = or disjoint i32 %row, 1
  %odd.start = shl nsw i32 %odd, 2
  %odd.index = add nuw nsw i32 %odd.start, %first
  %odd.wide = zext nneg i32 %odd.index to i64
  %odd.at = getelementptr inbounds i32, ptr @table, i64 %odd.wide
  %b = load i32, ptr %odd.at
  %more = add i32 %sum, %a
  %most = add i32 %more, %b
  %next = add nuw nsw i32 %row, 2
  %done = icmp eq i32 %next, %rows
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %most
}

; The first load shows that the shift does not overflow, which its copy does not say.
; reject sm_90: shl
; expect sm_90: +8]
; run: 4 -> 35
define i32 @copy_without_nsw(i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %most, %loop ]
  %twice = shl nuw nsw i32 %i, 1
  %wide = zext nneg i32 %twice to i64
  %at = getelementptr inbounds i32, ptr @table, i64 %wide
  %a = load i32, ptr %at
  %again = shl nuw i32 %i, 1
  %signed = sext i32 %again to i64
  %after = getelementptr inbounds i32, ptr @table, i64 %signed
  %further = getelementptr inbounds i8, ptr %after, i64 8
  %b = load i32, ptr %further
  %more = add i32 %sum, %a
  %most = add i32 %more, %b
  %next = add nuw nsw i32 %i, 2
  %done = icmp eq i32 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %most
}
