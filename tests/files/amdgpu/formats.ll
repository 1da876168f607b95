; compile: gfx942 gfx1030 gfx1100 gfx1200

; expect gfx942 gfx1030: tbuffer_load_format_d16_xy v0, v0, s[
; expect gfx1100 gfx1200: tbuffer_load_d16_format_xy v0, v0, s[
; expect: format:22 offen offset:8
define <2 x half> @typed_load(<4 x i32> inreg %descriptor, i32 %at) {
  %further = add i32 %at, 8
  %r = call <2 x half> @llvm.amdgcn.raw.tbuffer.load.v2f16(<4 x i32> %descriptor, i32 %further, i32 0, i32 22, i32 0)
  ret <2 x half> %r
}

; expect: tbuffer_store_format_x v0, v1, s[
; expect gfx942: format:77 idxen sc0
; expect gfx1030 gfx1100: format:77 idxen glc
; expect gfx1200: format:77 idxen th:TH_STORE_NT
define void @typed_store(ptr addrspace(8) inreg %descriptor, i32 %x, i32 %index) {
  call void @llvm.amdgcn.struct.ptr.tbuffer.store.i32(i32 %x, ptr addrspace(8) %descriptor, i32 %index, i32 0, i32 0, i32 77, i32 1)
  ret void
}

; expect gfx942 gfx1030: buffer_load_format_d16_xyz v[
; expect gfx1100 gfx1200: buffer_store_d16_format_xyz v[
define void @three_halves(<4 x i32> inreg %descriptor, i32 %from, i32 %to) {
  %x = call <3 x half> @llvm.amdgcn.raw.buffer.load.format.v3f16(<4 x i32> %descriptor, i32 %from, i32 0, i32 0)
  call void @llvm.amdgcn.raw.buffer.store.format.v3f16(<3 x half> %x, <4 x i32> %descriptor, i32 %to, i32 0, i32 0)
  ret void
}
