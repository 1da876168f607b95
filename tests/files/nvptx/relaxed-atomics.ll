; compile: sm_90 sm_90+relaxed-atomics

; expect sm_90: fence.sc.sys; atom.acquire.sys.add.u32
; expect sm_90+relaxed-atomics: atom.relaxed.gpu.add.u32
; expect sm_90+relaxed-atomics: atom.relaxed.gpu.cas.b32
; expect: atom.release.sys.or.b32
define void @as_clang_writes_them(ptr %at) {
  %a = atomicrmw add ptr %at, i32 1 seq_cst
  %b = cmpxchg ptr %at, i32 %a, i32 2 seq_cst seq_cst
  %c = atomicrmw or ptr %at, i32 1 release
  ret void
}
