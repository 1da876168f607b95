; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

; expect: s_cbranch_scc
; reject: exec
; reject: s_cselect
define void @guard(ptr addrspace(1) %out, i32 inreg %n) {
  %is_large = icmp sgt i32 %n, 9
  br i1 %is_large, label %write, label %end
write:
  store i32 %n, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

; The counter stays in a scalar register, and the sum in a vector one.
; expect: s_cbranch_scc
; reject: exec
; reject: v_cmp
; reject: readfirstlane
; run: 3, 4 -> 27
define i32 @counted(i32 %x, i32 inreg %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ %x, %entry ], [ %more, %loop ]
  %next = add i32 %i, 1
  %twice = shl i32 %x, 1
  %more = add i32 %sum, %twice
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret i32 %more
}

; expect: s_load_
; reject: global_load
; reject: exec
define i32 @table(ptr addrspace(4) inreg %table, i32 inreg %n, i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ %x, %entry ], [ %more, %loop ]
  %low = and i32 %i, 15
  %at = getelementptr i32, ptr addrspace(4) %table, i32 %low
  %entry_value = load i32, ptr addrspace(4) %at, align 4
  %more = xor i32 %sum, %entry_value
  %next = add i32 %i, 1
  %end_mark = and i32 %n, 15
  %again = icmp ult i32 %next, %end_mark
  br i1 %again, label %loop, label %end
end:
  ret i32 %more
}

; Only the vector unit compares doubles, yet the wave stays together.
; expect: s_cbranch_vcc
; reject: exec
define void @uniform_double(ptr addrspace(1) %out, double inreg %x) {
  %is_small = fcmp olt double %x, 1.0
  br i1 %is_small, label %write, label %end
write:
  store i32 1, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

; A uniform branch keeps its scalar test among divergent ones.
; expect: s_cbranch_scc
; expect: s_cbranch_execz
; run: 100, 7, 1 -> 14
; run: 100, 7, 0 -> 2
; run: 5, 7, 1 -> 5
define i32 @uniform_within_divergent(i32 %a, i32 %b, i32 inreg %k) {
entry:
  %is_more = icmp ugt i32 %a, %b
  br i1 %is_more, label %choose, label %end
choose:
  %odd = or i32 %b, 1
  %wants_quotient = icmp ne i32 %k, 0
  br i1 %wants_quotient, label %divide, label %remain
divide:
  %quotient = udiv i32 %a, %odd
  br label %end
remain:
  %remainder = srem i32 %a, 49
  br label %end
end:
  %result = phi i32 [ %a, %entry ], [ %quotient, %divide ], [ %remainder, %remain ]
  ret i32 %result
}

; expect gfx1200 gfx1250: s_mul_u64
; run: 0x100000003, 5, 1 -> 0x50000000e
define i64 @scalar_product(i64 inreg %a, i64 inreg %b, i64 %c) {
  %product = mul i64 %a, %b
  %result = xor i64 %product, %c
  ret i64 %result
}
