; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

; A lone store is not worth a branch.
; expect gfx942 gfx1030: s_and_saveexec
; expect gfx1100 gfx1200: v_cmpx_
; reject: s_cbranch
; at-most: 4
define void @guard(ptr addrspace(1) %out, i32 %x) {
  %is_large = icmp sgt i32 %x, 9
  br i1 %is_large, label %write, label %end
write:
  store i32 %x, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

; The sides share their vector registers, since no lane runs both.
; reject: v_mov
; at-most: 8
define i32 @two_sides(i32 %x, i32 %y, ptr addrspace(1) %out) {
  %short = trunc i32 %y to i16
  %is_less = icmp slt i32 %x, %y
  br i1 %is_less, label %less, label %more
less:
  store i32 %y, ptr addrspace(1) %out
  %sum = add i32 %x, %y
  br label %end
more:
  store i16 %short, ptr addrspace(1) %out
  %difference = sub i32 %x, %y
  br label %end
end:
  %result = phi i32 [ %sum, %less ], [ %difference, %more ]
  ret i32 %result
}

; The scalar unit would load even for no lane, from an address that may be wild.
; expect: s_cbranch_execz
define i32 @guarded_scalar_load(ptr addrspace(4) inreg %p, i32 %x) {
entry:
  %is_set = icmp ne i32 %x, 0
  br i1 %is_set, label %read, label %end
read:
  %value = load i32, ptr addrspace(4) %p, align 4
  br label %end
end:
  %result = phi i32 [ 0, %entry ], [ %value, %read ]
  ret i32 %result
}

; Each way in sets the bits of its own lanes only.
; run: 12, 3 -> 100
; run: 13, 3 -> 200
; run: 12, 0 -> 200
; run: 2, 3 -> 100
define i32 @mask_parameter(i32 %a, i32 %b) {
entry:
  %is_zero = icmp eq i32 %b, 0
  br i1 %is_zero, label %end, label %compare
compare:
  %is_less = icmp ult i32 %a, %b
  br i1 %is_less, label %end, label %divide
divide:
  %remainder = urem i32 %a, %b
  %divides = icmp eq i32 %remainder, 0
  br label %end
end:
  %holds = phi i1 [ false, %entry ], [ true, %compare ], [ %divides, %divide ]
  %result = select i1 %holds, i32 100, i32 200
  ret i32 %result
}

; run: 0, 50 -> 7
; run: 1, 50 -> 25
; run: 2, 50 -> 16
; run: 3, 50 -> 50
; run: 9, 50 -> -1
define i32 @cases_and_returns(i32 %which, i32 %x) {
entry:
  %divisor = add i32 %which, 1
  switch i32 %which, label %other [
    i32 0, label %early
    i32 1, label %divide
    i32 2, label %divide
    i32 3, label %last
  ]
early:
  ret i32 7
divide:
  %quotient = udiv i32 %x, %divisor
  br label %last
last:
  %result = phi i32 [ %x, %entry ], [ %quotient, %divide ]
  ret i32 %result
other:
  ret i32 -1
}
