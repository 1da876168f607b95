; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

; A round costs one compare and one branch.
; expect: v_cmpx_
; expect: s_cbranch_execnz
; at-most: 5
; run: 40 -> 5
define i32 @halve(i32 %x) {
entry:
  br label %loop
loop:
  %rest = phi i32 [ %x, %entry ], [ %half, %loop ]
  %half = lshr i32 %rest, 1
  %again = icmp ugt i32 %half, 9
  br i1 %again, label %loop, label %end
end:
  ret i32 %half
}

; The count is uniform within the loop, but each lane takes its own out.
; run: 40 -> 18
; run: 0 -> 3
define i32 @count_leaves(i32 %x) {
entry:
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %rest = phi i32 [ %x, %entry ], [ %half, %loop ]
  %half = lshr i32 %rest, 1
  %next = add i32 %count, 1
  %again = icmp ne i32 %half, 0
  br i1 %again, label %loop, label %end
end:
  %result = mul i32 %next, 3
  ret i32 %result
}

; Later rounds must keep the bit of a lane that has left.
; run: 24 -> 1
; run: 5 -> 2
define i32 @mask_leaves(i32 %x) {
entry:
  br label %loop
loop:
  %rest = phi i32 [ %x, %entry ], [ %quarter, %loop ]
  %quarter = lshr i32 %rest, 2
  %is_even = icmp eq i32 %rest, 6
  %is_long = icmp ugt i32 %rest, 7
  %is_other = xor i1 %is_even, true
  %again = and i1 %is_long, %is_other
  br i1 %again, label %loop, label %end
end:
  %result = select i1 %is_even, i32 1, i32 2
  ret i32 %result
}

; One exit is uniform, one is divergent, and one leaves both loops.
; run: 6, 4 -> 23
; run: 7, 4 -> -1
; run: 0, 4 -> 0
define i32 @nested_exits(i32 %product, i32 inreg %bound) {
entry:
  %n = and i32 %bound, 7
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %next_i, %next_row ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %next_j, %next_column ]
  %own = mul i32 %i, %j
  %is_found = icmp eq i32 %own, %product
  br i1 %is_found, label %found, label %check
check:
  %is_past = icmp ugt i32 %own, %product
  br i1 %is_past, label %next_row, label %next_column
next_column:
  %next_j = add i32 %j, 1
  %has_columns = icmp ult i32 %next_j, %n
  br i1 %has_columns, label %inner, label %next_row
next_row:
  %next_i = add i32 %i, 1
  %has_rows = icmp ult i32 %next_i, %n
  br i1 %has_rows, label %outer, label %missing
found:
  %tens = mul i32 %i, 10
  %both = add i32 %tens, %j
  ret i32 %both
missing:
  ret i32 -1
}

; The cycle has two entries.
; run: 20, 0 -> 3
; run: 20, 1 -> 2
define i32 @irreducible(i32 %x, i32 %way) {
entry:
  %is_second = icmp ne i32 %way, 0
  br i1 %is_second, label %subtract, label %halve
halve:
  %a = phi i32 [ %x, %entry ], [ %less, %subtract ]
  %half = lshr i32 %a, 1
  %goes_on = icmp ugt i32 %half, 3
  br i1 %goes_on, label %subtract, label %end
subtract:
  %b = phi i32 [ %x, %entry ], [ %half, %halve ]
  %less = sub i32 %b, 4
  %is_large = icmp ugt i32 %less, 3
  br i1 %is_large, label %halve, label %end
end:
  %result = phi i32 [ %half, %halve ], [ %less, %subtract ]
  ret i32 %result
}
