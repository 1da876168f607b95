; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

; expect gfx942 gfx1100+wavefrontsize64: s_and_b64
; expect gfx1100: s_and_b32
define i64 @ballot(i32 %x) {
  %test = icmp sgt i32 %x, 5
  %r = call i64 @llvm.amdgcn.ballot.i64(i1 %test)
  %s = call i64 @llvm.amdgcn.icmp.i64.i32(i32 %x, i32 0, i32 33)
  %both = xor i64 %r, %s
  ret i64 %both
}

; expect: v_readlane_b32
; reject: v_readfirstlane_b32
define double @read_lane(double %x) {
  %r = call double @llvm.amdgcn.readlane.f64(double %x, i32 31)
  ret double %r
}

; expect: v_writelane_b32
define i32 @write_lane(i32 %x, i32 %lane, i32 %old) {
  %r = call i32 @llvm.amdgcn.writelane.i32(i32 %x, i32 %lane, i32 %old)
  ret i32 %r
}

; reject: v_readfirstlane_b32
define i32 @already_uniform(i32 inreg %x) {
  %r = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  ret i32 %r
}

; expect gfx942: v_mbcnt_hi_u32_b32
; reject gfx1100: v_mbcnt_hi_u32_b32
define i32 @lane() {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %r = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  ret i32 %r
}

; expect: row_shr:8 row_mask:15 bank_mask:15 bound_ctrl:1
; expect: quad_perm:[1,0,3,2] row_mask:10 bank_mask:15
; expect: row_half_mirror
define i64 @neighbours(float %x, i64 %y) {
  %a = call float @llvm.amdgcn.update.dpp.f32(float poison, float %x, i32 280, i32 15, i32 15, i1 true)
  %b = call float @llvm.amdgcn.update.dpp.f32(float %x, float %a, i32 177, i32 10, i32 15, i1 false)
  %old = fptosi float %b to i64
  %r = call i64 @llvm.amdgcn.update.dpp.i64(i64 %old, i64 %y, i32 321, i32 15, i32 15, i1 false)
  ret i64 %r
}

; expect: ds_bpermute_b32
; expect: ds_permute_b32
; expect: offset:1055
define i32 @shuffles(i32 %x, i32 %lane) {
  %a = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 %x)
  %b = call i32 @llvm.amdgcn.ds.permute(i32 %lane, i32 %a)
  %r = call i32 @llvm.amdgcn.ds.swizzle(i32 %b, i32 1055)
  ret i32 %r
}

; expect: s_wqm_b
define i1 @quad(i1 %test) {
  %live = call i1 @llvm.amdgcn.ps.live()
  %both = and i1 %test, %live
  %r = call i1 @llvm.amdgcn.wqm.vote(i1 %both)
  ret i1 %r
}
