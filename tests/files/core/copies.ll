; compile: hexagonv75 sm_90

; The two ranges overlap, and the accesses stay in the frame's own space.
; reject sm_90: ld.b
; run: 0x44332211, 0x77 -> 0x33221177
define i32 @shifts_bytes_up(i32 %word, i8 %fill) {
  %slot = alloca [8 x i8], align 4
  store i32 %word, ptr %slot
  %next = getelementptr inbounds i8, ptr %slot, i32 1
  call void @llvm.memmove.p0.p0.i32(ptr %next, ptr align 4 %slot, i32 4, i1 false)
  call void @llvm.memset.p0.i32(ptr %slot, i8 %fill, i32 1, i1 false)
  %r = load i32, ptr %slot
  ret i32 %r
}
