; compile: sm_90

; expect: { mad.lo.s32
; expect: , 7,
; expect: // $1 first
define i32 @operands(i32 %a, i32 %b) {
  %r = call i32 asm "{ mad.lo.s32 $0, ${1}, $2, $3; } // $$1 $(first$|second$)", "=r,r,n,0"(i32 %a, i32 7, i32 %b)
  ret i32 %r
}

; expect: mov.b64 {
define i32 @two_results(i64 %x) {
  %both = call { i32, i32 } asm "mov.b64 {$0, $1}, $2;", "=r,=r,l"(i64 %x)
  %low = extractvalue { i32, i32 } %both, 0
  %high = extractvalue { i32, i32 } %both, 1
  %r = sub i32 %high, %low
  ret i32 %r
}

; The statement may write anywhere, so the value is loaded again.
; expect: ld.global
define i32 @clobbers_memory(ptr addrspace(1) %p) {
  store i32 1, ptr addrspace(1) %p
  call void asm sideeffect "st.global.b32 [$0], 2;", "l,~{memory}"(ptr addrspace(1) %p)
  %r = load i32, ptr addrspace(1) %p
  ret i32 %r
}
