; compile: sm_80 sm_90

; expect: shfl.sync.bfly.b32 %r2, %r1, 16, 31, -1
define float @butterfly(float %x) {
  %other = call float @llvm.nvvm.shfl.sync.bfly.f32(i32 -1, float %x, i32 16, i32 31)
  ret float %other
}

; expect: shfl.sync.up.b32 %r2|%p1
; expect: match.all.sync.b64
define i32 @with_predicates(i32 %x, i64 %key) {
  %moved = call { i32, i1 } @llvm.nvvm.shfl.sync.up.i32p(i32 -1, i32 %x, i32 1, i32 0)
  %matched = call { i32, i1 } @llvm.nvvm.match.all.sync.i64p(i32 -1, i64 %key)
  %value = extractvalue { i32, i1 } %moved, 0
  %inside = extractvalue { i32, i1 } %moved, 1
  %lanes = extractvalue { i32, i1 } %matched, 0
  %picked = select i1 %inside, i32 %value, i32 %lanes
  ret i32 %picked
}

; expect: activemask.b32
; expect: vote.sync.ballot.b32
; expect: redux.sync.max.u32
; expect: bar.red.popc.u32
define i32 @votes(i1 %test) {
  %active = call i32 @llvm.nvvm.activemask()
  %ballot = call i32 @llvm.nvvm.vote.ballot.sync(i32 %active, i1 %test)
  %most = call i32 @llvm.nvvm.redux.sync.umax(i32 %ballot, i32 %active)
  %count = call i32 @llvm.nvvm.barrier.cta.red.popc.aligned.all(i32 0, i1 %test)
  %sum = add i32 %most, %count
  ret i32 %sum
}

; A block has at most 1,024 threads.
; reject: and.b32
define i32 @bounded() {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %low = and i32 %id, 1023
  ret i32 %low
}
