; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

; expect gfx942: v_cmp_lt_i32 vcc, v0, v1 s_nop 1 v_cndmask_b32
; expect gfx1200: s_wait_alu depctr_va_vcc(0) s_delay_alu instid0(VALU_DEP_1) v_cndmask_b32
; reject gfx1030 gfx1100 gfx1250: s_nop
; reject gfx1030 gfx1100 gfx1250: depctr
define i32 @mask_then_select(i32 %a, i32 %b, i32 %c, i32 %d) {
  %less = icmp slt i32 %a, %b
  %result = select i1 %less, i32 %c, i32 %d
  ret i32 %result
}

; expect gfx942: v_rcp_f32 v0, v0 s_nop 0 v_add_f32
; expect gfx1100: v_rcp_f32 v0, v0 s_waitcnt_depctr depctr_va_vdst(0) v_add_f32
; expect gfx1250: v_rcp_f32 v0, v0 v_nop s_delay_alu instid0(TRANS32_DEP_1) v_add_f32
; expect gfx1030: v_rcp_f32 v0, v0 v_add_f32
; expect gfx1200: v_rcp_f32 v0, v0 s_delay_alu instid0(TRANS32_DEP_1) v_add_f32
define float @estimate_then_use(float %a, float %b) {
  %inverse = call float @llvm.amdgcn.rcp.f32(float %a)
  %result = fadd float %inverse, %b
  ret float %result
}

; expect gfx1100+wavefrontsize64: v_cmp_lt_u32 vcc, v0, v1 s_waitcnt_depctr depctr_va_vcc(0)
; reject gfx1100: depctr
define i32 @mask_written_again(i32 %a, i32 %b, i32 %c, i32 %d) {
  %less = icmp slt i32 %a, %b
  %first = select i1 %less, i32 %c, i32 %d
  %below = icmp ult i32 %first, %b
  %result = select i1 %below, i32 %d, i32 %c
  ret i32 %result
}

; expect gfx1200: s_wait_alu depctr_sa_sdst(0) v_sub
; reject gfx1250: s_wait_alu
define i32 @scalar_then_vector(i32 inreg %a, i32 inreg %b, i32 %c) {
  %product = mul i32 %a, %b
  %result = sub i32 %product, %c
  ret i32 %result
}

; The store may be replayed, and its data is then read again.
; expect gfx1250: s_wait_xcnt 0x0 v_mov_b32 v0
define i32 @overwrites_stored_value(ptr addrspace(1) %p, i32 %a) {
  store i32 %a, ptr addrspace(1) %p
  ret i32 7
}

; The estimate is in one block, and its use in the next.
; expect gfx1100: : s_waitcnt_depctr depctr_va_vdst(0) v_mul_f32
define float @across_blocks(float %a, i32 inreg %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi float [ %a, %entry ], [ %inverse, %loop ]
  %square = fmul float %x, %x
  %inverse = call float @llvm.amdgcn.rcp.f32(float %square)
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret float %inverse
}

; Only the first RDNA lets the scalar unit overwrite exec under an access.
; expect gfx1010: s_waitcnt_depctr depctr_vm_vsrc(0) s_mov_b32 exec_lo
; reject gfx1030: depctr
define void @store_then_join(ptr addrspace(1) %out, i32 %x) {
  %is_large = icmp sgt i32 %x, 9
  br i1 %is_large, label %write, label %end
write:
  store i32 %x, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
