; compile: hexagonv75 gfx1100 sm_90

; run: -3 -> -7
; run: -2 -> 11
; run: -1 -> 11
; run: 0 -> 0
; run: 1 -> 2
; run: 3 -> 6
; run: 4 -> -7
; run: 5 -> 33
; run: 10 -> 11
; run: 11 -> -7
; run: 100 -> 44
; run: 1000 -> 33
; run: 2147483647 -> 44
define i32 @sparse(i32 %x) {
entry:
  switch i32 %x, label %exit [
    i32 -2, label %a  i32 -1, label %a  i32 0, label %b  i32 1, label %b  i32 2, label %b  i32 3, label %b
    i32 5, label %c  i32 10, label %a  i32 100, label %d  i32 1000, label %c  i32 2147483647, label %d
  ]
a:
  br label %exit
b:
  %twice = shl i32 %x, 1
  br label %exit
c:
  br label %exit
d:
  br label %exit
exit:
  %r = phi i32 [ -7, %entry ], [ 11, %a ], [ %twice, %b ], [ 33, %c ], [ 44, %d ]
  ret i32 %r
}

; run: 96 -> 0
; run: 97 -> 1
; run: 98 -> 0
; run: 117 -> 1
; run: 129 -> 0
; run: 65 -> 0
define i32 @is_vowel(i8 %letter) {
  switch i8 %letter, label %no [
    i8 97, label %yes  i8 101, label %yes  i8 105, label %yes  i8 111, label %yes  i8 117, label %yes
  ]
yes:
  ret i32 1
no:
  ret i32 0
}

; run: 0 -> 5
; run: 1 -> 6
; run: 2 -> 5
; run: 3 -> 7
define i32 @every_value(i32 %x) {
  %pair = trunc i32 %x to i2
  switch i2 %pair, label %never [ i2 0, label %a  i2 1, label %b  i2 -2, label %a  i2 -1, label %c ]
a:
  ret i32 5
b:
  ret i32 6
c:
  ret i32 7
never:
  unreachable
}

; The loop has two ways in.
; run: 1, 5 -> 111
; run: 0, 5 -> 100
define i32 @irreducible(i1 %starts_left, i32 %n) {
entry:
  br i1 %starts_left, label %left, label %right
left:
  %i = phi i32 [ 0, %entry ], [ %j.next, %right ]
  %x = phi i32 [ 1, %entry ], [ %y.next, %right ]
  %i.next = add i32 %i, 1
  %x.next = mul i32 %x, 3
  %left.done = icmp sge i32 %i.next, %n
  br i1 %left.done, label %exit, label %right
right:
  %j = phi i32 [ 0, %entry ], [ %i.next, %left ]
  %y = phi i32 [ 1, %entry ], [ %x.next, %left ]
  %j.next = add i32 %j, 1
  %y.next = add i32 %y, 7
  %right.done = icmp sge i32 %j.next, %n
  br i1 %right.done, label %exit, label %left
exit:
  %r = phi i32 [ %x.next, %left ], [ %y.next, %right ]
  ret i32 %r
}

@handlers = constant [3 x ptr] [ptr blockaddress(@threaded, %double), ptr blockaddress(@threaded, %step), ptr blockaddress(@threaded, %stop)]

; Each pair of bits picks the next handler.
; run: 2 -> 1
; run: 145 -> 5
define i32 @threaded(i32 %program) {
entry:
  br label %next
next:
  %left = phi i32 [ %program, %entry ], [ %rest, %double ], [ %rest, %step ]
  %x = phi i32 [ 1, %entry ], [ %twice, %double ], [ %more, %step ]
  %code = and i32 %left, 3
  %rest = lshr i32 %left, 2
  %slot = getelementptr ptr, ptr @handlers, i32 %code
  %handler = load ptr, ptr %slot
  indirectbr ptr %handler, [label %double, label %step, label %stop, label %step]
double:
  %twice = shl i32 %x, 1
  br label %next
step:
  %more = add i32 %x, 1
  br label %next
stop:
  ret i32 %x
}
