; compile: gfx942 gfx1100

; expect: global_atomic_add_f32
; reject: cmpswap
define float @global_sum(ptr addrspace(1) %p, float %x) {
  %old = call float @llvm.amdgcn.global.atomic.fadd.f32.p1.f32(ptr addrspace(1) %p, float %x)
  ret float %old
}

; expect: ds_inc_rtn_u32
define i32 @local_count(ptr addrspace(3) %p, i32 %most) {
  %old = call i32 @llvm.amdgcn.atomic.inc.i32.p3(ptr addrspace(3) %p, i32 %most, i32 2, i32 0, i1 false)
  ret i32 %old
}

; expect: exec
define i64 @active_lanes() {
  %lanes = call i64 @llvm.read_register.i64(metadata !{!"exec"})
  ret i64 %lanes
}

; expect: v_mov_b32 v1, 0xffff8000
; at-most: 1
define ptr addrspace(4) @whole_address(ptr addrspace(6) %p) "amdgpu-32bit-address-high-bits"="0xffff8000" {
  %whole = addrspacecast ptr addrspace(6) %p to ptr addrspace(4)
  ret ptr addrspace(4) %whole
}

; expect: s_load_
define i32 @short_address(ptr addrspace(6) inreg %p) {
  %x = load i32, ptr addrspace(6) %p
  ret i32 %x
}

; expect: ; spoils v7
define void @names_its_clobber() {
  call void asm sideeffect "; spoils $0", "~{v7}"()
  ret void
}
