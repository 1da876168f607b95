; compile: sm_90
; error: unsupported: an atomic access that is misaligned
define i32 @f(ptr %p) {
  %r = atomicrmw add ptr %p, i32 1 monotonic, align 2
  ret i32 %r
}
