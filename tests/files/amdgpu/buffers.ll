; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

; expect gfx942: buffer_load_dwordx4 v[0:3], v0, s[0:3], 0 offen offset:16 nt
; expect gfx1100: buffer_load_b128 v[0:3], v0, s[0:3], 0 offen offset:16 slc
; expect gfx1200: buffer_load_b128 v[0:3], v0, s[0:3], null offen offset:16 th:TH_LOAD_HT
define <4 x float> @wide(ptr addrspace(8) inreg %buffer, i32 %at) {
  %further = add i32 %at, 16
  %r = call <4 x float> @llvm.amdgcn.raw.ptr.buffer.load.v4f32(ptr addrspace(8) %buffer, i32 %further, i32 0, i32 2)
  ret <4 x float> %r
}

; expect: idxen offen
define void @indexed(<4 x i32> inreg %buffer, i32 %index, i32 %at, half %x, i32 inreg %start) {
  call void @llvm.amdgcn.struct.buffer.store.f16(half %x, <4 x i32> %buffer, i32 %index, i32 %at, i32 %start, i32 0)
  ret void
}

; Lanes with different descriptors take turns.
; expect: v_readfirstlane_b32
; expect: s_cbranch_exec
define i8 @divergent(ptr addrspace(8) %buffer, i32 %start) {
  %r = call i8 @llvm.amdgcn.raw.ptr.buffer.load.i8(ptr addrspace(8) %buffer, i32 0, i32 %start, i32 0)
  ret i8 %r
}

; expect gfx942: sc0
; expect gfx1100: glc
; expect gfx1200: th:TH_ATOMIC_RETURN
define i64 @swap_if(ptr addrspace(8) inreg %buffer, i32 %at, i64 %new, i64 %expected) {
  %r = call i64 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i64(i64 %new, i64 %expected, ptr addrspace(8) %buffer, i32 %at, i32 0, i32 0)
  ret i64 %r
}

; expect gfx942 gfx1030: buffer_atomic_smin
; expect gfx1100: buffer_atomic_min_i32
; reject: sc0
; reject: glc
; reject: RETURN
define void @unused(ptr addrspace(8) inreg %buffer, i32 %at, i32 %x) {
  %r = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.smin.i32(i32 %x, ptr addrspace(8) %buffer, i32 %at, i32 0, i32 0)
  ret void
}

; expect gfx942: sc0 sc1
; expect gfx1200: scope:SCOPE_SYS
; reject: s_cbranch
define amdgpu_kernel void @made(ptr addrspace(1) %base, i64 %count) {
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %base, i16 0, i64 %count, i32 159744)
  %x = call <3 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v3i32(ptr addrspace(8) %buffer, i32 0, i32 0, i32 -2147483648)
  call void @llvm.amdgcn.raw.ptr.buffer.store.v3i32(<3 x i32> %x, ptr addrspace(8) %buffer, i32 64, i32 0, i32 0)
  ret void
}
