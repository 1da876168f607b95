; compile: hexagonv68

@own = internal global i32 1
@hidden = external hidden global i32
@shared = global i32 2
@per_thread = external thread_local global i32
@preloaded = external thread_local(initialexec) global i32
@addresses = constant [1 x ptr] [ptr @shared]
@distance = constant i32 sub (i32 ptrtoint (ptr @own to i32), i32 ptrtoint (ptr @distance to i32))
declare i32 @callee(i32)

; expect: add(pc,##"own"@PCREL)
define ptr @own_address() {
  ret ptr @own
}

; expect: add(pc,##hidden@PCREL)
define i32 @hidden_value() {
  %r = load i32, ptr @hidden
  ret i32 %r
}

; Another object may replace it.
; expect: ##shared@GOT)
; reject: ##shared)
define i32 @shared_value() {
  %r = load i32, ptr @shared
  ret i32 %r
}

; expect: ##per_thread@GDGOT)
; expect: call per_thread@GDPLT
define i32 @thread_value() {
  %r = load i32, ptr @per_thread
  ret i32 %r
}

; expect: ##preloaded@IEGOT)
; expect: = ugp
define i32 @preloaded_value() {
  %r = load i32, ptr @preloaded
  ret i32 %r
}

; at-most: 1
; expect: jump callee
define i32 @tail_call(i32 %x) {
  %r = tail call i32 @callee(i32 %x)
  ret i32 %r
}

; expect: .data.rel.ro
; expect: .4byte "own"-distance
!llvm.module.flags = !{!0}
!0 = !{i32 8, !"PIC Level", i32 2}
