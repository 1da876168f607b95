; compile: gfx1200 hexagonv75 sm_90

; reject hexagonv75: jump .
; reject sm_90: bra
; run: -4, 10 -> 0
; run: 4, 10 -> 5
; run: 40, 10 -> 10
define i32 @early_returns(i32 %x, i32 %most) {
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %zero, label %rest
zero:
  ret i32 0
rest:
  %over = icmp sgt i32 %x, %most
  br i1 %over, label %capped, label %inside
capped:
  ret i32 %most
inside:
  %next = add i32 %x, 1
  ret i32 %next
}

; Two tests share one arm, which has a phi of its own.
; reject sm_90: bra
; run: 1, 5 -> 30
; run: 0, 5 -> 15
; run: 1, 1 -> 7
define i32 @shared_arm(i32 %a, i32 %b) {
entry:
  %first = icmp eq i32 %a, 0
  br i1 %first, label %arm, label %second
second:
  %twice = shl i32 %b, 1
  %big = icmp ugt i32 %b, 3
  br i1 %big, label %arm, label %done
arm:
  %picked = phi i32 [ %b, %entry ], [ %twice, %second ]
  %tripled = mul i32 %picked, 3
  br label %done
done:
  %r = phi i32 [ %tripled, %arm ], [ 7, %second ]
  ret i32 %r
}

; run: 0, 2.0 -> 2.0
; run: 3, 2.0 -> -2.0
; run: 9, 2.0 -> -2.0
define float @switch_without_default(i8 %which, float %x) {
entry:
  switch i8 %which, label %never [ i8 0, label %done
                                   i8 3, label %flip
                                   i8 9, label %flip ]
never:
  unreachable
flip:
  %negated = fneg float %x
  br label %done
done:
  %r = phi float [ %x, %entry ], [ %negated, %flip ]
  ret float %r
}

; A branch that becomes a select is then a minimum.
; expect gfx1200: v_min_i32
; expect hexagonv75: min(
; expect sm_90: min.s32
define i32 @least_by_branch(i32 %a, i32 %b) {
entry:
  %below = icmp slt i32 %a, %b
  br i1 %below, label %done, label %other
other:
  br label %done
done:
  %r = phi i32 [ %a, %entry ], [ %b, %other ]
  ret i32 %r
}
