; compile: sm_75 sm_90

module asm ".global .b32 from_module_assembly;"

; expect: @%p1 ld.global.v2.b32 { %r
; expect: }, [ %rd1 + 8 ];
define i32 @predicated_load(ptr addrspace(1) %at, i1 %on, i32 %other) {
  %pair = call { i32, i32 } asm sideeffect "@$5 ld.global.v2.b32 { $0, $1 }, [ $4 + $6 ];", "=r,=r,0,1,l,b,n"(i32 %other, i32 %other, ptr addrspace(1) %at, i1 %on, i32 8)
  %first = extractvalue { i32, i32 } %pair, 0
  %second = extractvalue { i32, i32 } %pair, 1
  %sum = add i32 %first, %second
  ret i32 %sum
}

; expect: cvt.f64.f16 %rd1, %rs1;
define double @each_class(half %x) {
  %wide = call double asm "cvt.f64.f16 $0, $1;", "=d,h"(half %x)
  ret double %wide
}

; The result is written before the operand is read, although no `&` says so.
; reject: mov.u32 %r1, 1; add.u32 %r1, %r1, %r1;
; expect: mov.b32
define i32 @in_a_loop(i32 %start) {
entry:
  br label %step
step:
  %x = phi i32 [ %start, %entry ], [ %next, %step ]
  %next = call i32 asm "mov.u32 $0, 1; add.u32 $0, $0, $1;", "=r,r"(i32 %x)
  %done = icmp eq i32 %next, 100
  br i1 %done, label %exit, label %step
exit:
  ret i32 %next
}

; expect: .global .b32 from_module_assembly;
