; compile: gfx942 gfx1030 gfx1100 gfx1200 gfx1250

; Each use waits for its own load only.
; expect gfx942 gfx1030 gfx1100: vmcnt(1)
; expect gfx1200 gfx1250: s_wait_loadcnt 0x1
define void @in_order(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(3) %out) {
  %a = load i32, ptr addrspace(1) %p
  %b = load i32, ptr addrspace(1) %q
  store volatile i32 %a, ptr addrspace(3) %out
  store volatile i32 %b, ptr addrspace(3) %out
  ret void
}

; The load stays in flight over the branch.
; expect gfx942 gfx1030 gfx1100: : s_waitcnt vmcnt(0)
; expect gfx1200 gfx1250: : s_wait_loadcnt 0x0
define i32 @over_a_branch(ptr addrspace(1) %p, ptr addrspace(3) %out, i32 inreg %k) {
entry:
  %a = load i32, ptr addrspace(1) %p
  %is_set = icmp ne i32 %k, 0
  br i1 %is_set, label %write, label %end
write:
  store ptr addrspace(3) %out, ptr addrspace(3) %out
  br label %end
end:
  %result = add i32 %a, 1
  ret i32 %result
}

; Scalar loads overtake each other, and local ones before gfx12.
; reject: lgkmcnt(1)
; expect gfx1200 gfx1250: s_wait_dscnt 0x0
define i32 @out_of_order(ptr addrspace(3) %p, ptr addrspace(4) inreg %q) {
  %a = load i32, ptr addrspace(3) %p
  %b = load i32, ptr addrspace(4) %q, align 4
  %square = mul i32 %a, %a
  %result = xor i32 %square, %b
  ret i32 %result
}

; A round uses what the round before loaded.
; expect gfx942 gfx1030 gfx1100: s_waitcnt vmcnt(0) v_
define i32 @around_a_loop(ptr addrspace(1) %p, i32 inreg %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = phi i32 [ 0, %entry ], [ %loaded, %loop ]
  %low = and i32 %index, 7
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %low
  %loaded = load i32, ptr addrspace(1) %at
  %next = add i32 %i, 1
  %rounds = and i32 %n, 7
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %loop, label %end
end:
  ret i32 %low
}
