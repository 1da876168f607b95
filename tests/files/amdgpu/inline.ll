; compile: gfx1030 gfx1200

; expect: v_med3_i32
; reject: s_swappc
; run: 5, 1, 3 -> 3
define i32 @through_two_levels(i32 %a, i32 %b, i32 %c) {
  %low = call i32 @least(i32 %a, i32 %b)
  %high = call i32 @greatest(i32 %a, i32 %b)
  %capped = call i32 @least(i32 %high, i32 %c)
  %r = call i32 @greatest(i32 %low, i32 %capped)
  ret i32 %r
}

define internal i32 @least(i32 %a, i32 %b) alwaysinline {
  %r = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  ret i32 %r
}

define internal i32 @greatest(i32 %a, i32 %b) alwaysinline {
  %sum = add i32 %a, %b
  %low = call i32 @least(i32 %a, i32 %b)
  %r = sub i32 %sum, %low
  ret i32 %r
}

; The callee's loop, its two returns and its memory all move into a loop of the caller.
; reject: s_swappc
; run: 4 -> 9
define i32 @in_a_loop(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %part = call i32 @triangle(i32 %i)
  %sum = add i32 %total, %part
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %sum
}

define i32 @triangle(i32 %n) alwaysinline {
entry:
  %cell = alloca i32, addrspace(5)
  store i32 0, ptr addrspace(5) %cell
  %none = icmp eq i32 %n, 0
  br i1 %none, label %empty, label %loop
empty:
  ret i32 -1
loop:
  %left = phi i32 [ %n, %entry ], [ %rest, %loop ]
  %before = load i32, ptr addrspace(5) %cell
  %after = add i32 %before, %left
  store i32 %after, ptr addrspace(5) %cell
  %rest = add i32 %left, -1
  %done = icmp eq i32 %rest, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %after
}

; The caller's promise does not cover the callee's body.
; expect: s_swappc
define float @other_mode(float %x) "no-nans-fp-math"="true" {
  %r = call float @floored(float %x)
  %twice = fadd float %r, %r
  ret float %twice
}

define internal float @floored(float %x) alwaysinline {
  %r = call float @llvm.maximum.f32(float %x, float 0.0)
  ret float %r
}

; expect: s_swappc
; run: 3 -> 6
define i32 @calls_itself(i32 %n) alwaysinline {
entry:
  %none = icmp eq i32 %n, 0
  br i1 %none, label %exit, label %more
more:
  %rest = add i32 %n, -1
  %below = call i32 @calls_itself(i32 %rest)
  %sum = add i32 %below, %n
  ret i32 %sum
exit:
  ret i32 0
}
