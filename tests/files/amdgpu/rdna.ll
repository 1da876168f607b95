; compile: gfx1100 gfx1100+wavefrontsize64 gfx1200

; expect: v_permlanex16_b32
; expect: op_sel:[1,0]
; expect: dpp8:[1,0,3,2,5,4,7,6]
; expect gfx1100+wavefrontsize64: v_permlane64_b32
; reject gfx1100: v_permlane64_b32
define i32 @across_rows(i32 %x) {
  %a = call i32 @llvm.amdgcn.permlanex16.i32(i32 %x, i32 %x, i32 1985229328, i32 -19088744, i1 true, i1 false)
  %b = call i32 @llvm.amdgcn.mov.dpp8.i32(i32 %a, i32 14570689)
  %r = call i32 @llvm.amdgcn.permlane64.i32(i32 %b)
  ret i32 %r
}

; expect: neg_lo:[1,1,0] clamp
define i32 @dot(i32 %a, i32 %b, i32 %sum) {
  %r = call i32 @llvm.amdgcn.sdot4(i32 %a, i32 %b, i32 %sum, i1 true)
  ret i32 %r
}

; expect: buffer_load_format_xyzw
define <4 x float> @formatted(<4 x i32> inreg %buffer, i32 %index) {
  %r = call <4 x float> @llvm.amdgcn.struct.buffer.load.format.v4f32(<4 x i32> %buffer, i32 %index, i32 0, i32 0, i32 0)
  ret <4 x float> %r
}

; expect: v_mad_
; reject: v_add_co
define float @element(ptr addrspace(1) inreg %base, i32 %index) {
  %at = getelementptr float, ptr addrspace(1) %base, i32 %index
  %r = load float, ptr addrspace(1) %at
  ret float %r
}
