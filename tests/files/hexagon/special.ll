; compile: hexagonv68 hexagonv68+long-calls

; expect: memd(##1)
; expect: trap0(#219)
define void @stops() {
  call void @llvm.debugtrap()
  call void @llvm.trap()
  unreachable
}

; expect: dcfetch(r0+#0)
; expect: = upcycle
define i64 @hints(ptr %p) {
  call void @llvm.prefetch(ptr %p, i32 0, i32 3, i32 1)
  %r = call i64 @llvm.readcyclecounter()
  ret i64 %r
}

; The return address lies just above the saved frame pointer.
; run hexagonv68: -> true
define i1 @own_frame() {
  %frame = call ptr @llvm.frameaddress(i32 0)
  %link = getelementptr i8, ptr %frame, i32 4
  %saved = load volatile ptr, ptr %link
  %address = call ptr @llvm.returnaddress(i32 0)
  %r = icmp eq ptr %saved, %address
  ret i1 %r
}

; expect: jump .LBB
define void @spins() {
  br label %first
first:
  br label %second
second:
  br label %first
}

; The address is not in a register that the epilogue restores.
; expect: jumpr r
; reject: callr
define i32 @indirect_tail_call(ptr %f, i32 %x) {
  %r = tail call i32 %f(i32 %x)
  ret i32 %r
}

; A callee may be named like a register.
; expect: "r0"
define void @awkward_callees() {
  call void @r0()
  call void @r1234()
  call void @"p0 // x"()
  ret void
}

define weak void @r0() { ret void }
define weak void @r1234() { ret void }
define weak void @"p0 // x"() { ret void }
