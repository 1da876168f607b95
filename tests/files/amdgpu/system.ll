; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

; expect: s_sleep 3
; expect: s_setprio 1
; expect: s_trap 2
; expect gfx1100: s_sethalt 5
define void @steers() {
  call void @llvm.amdgcn.s.sleep(i32 3)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void @llvm.amdgcn.wave.barrier()
  call void @llvm.amdgcn.s.setprio(i16 1)
  call void @llvm.trap()
  unreachable
}

; expect gfx942 gfx1030: s_memtime
; expect gfx1100 gfx1200: s_sendmsg_rtn_b64
define i64 @clocks() {
  %a = call i64 @llvm.readcyclecounter()
  %b = call i64 @llvm.readsteadycounter()
  %r = sub i64 %a, %b
  ret i64 %r
}

; expect: src_shared_base
define i1 @is_near(ptr %p) {
  %a = call i1 @llvm.amdgcn.is.shared(ptr %p)
  %b = call i1 @llvm.amdgcn.is.private(ptr %p)
  %r = or i1 %a, %b
  ret i1 %r
}

; expect: v_xor_b32 v0, s
; expect: s_nop 3
define i32 @assembly(i32 %x, i32 inreg %y) {
  %r = call i32 asm "v_xor_b32 $0, $1, $2", "=v,s,v"(i32 %y, i32 %x)
  call void asm sideeffect "s_nop $0", "i"(i32 3)
  ret i32 %r
}

; What the assembly overwrites of the caller's registers is saved.
; expect: v_writelane_b32 v40, s48, 0
; expect: v47
define void @overwrites() {
  call void asm sideeffect "", "~{s48},~{v47},~{vcc}"()
  ret void
}
