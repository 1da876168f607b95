; compile: gfx1200

; expect: v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]
; at-most: 1
define <8 x float> @product(<8 x float> %sum, <8 x half> %a, <8 x half> %b) {
  %r = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16(<8 x half> %a, <8 x half> %b, <8 x float> %sum)
  ret <8 x float> %r
}

; expect: v_wmma_i32_16x16x16_iu4 v[0:7], v8, v9, v[0:7] neg_lo:[1,0,0] clamp
define <8 x i32> @signed_by_unsigned(<8 x i32> %sum, i32 %a, i32 %b) {
  %r = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu4.v8i32.i32(i1 true, i32 %a, i1 false, i32 %b, <8 x i32> %sum, i1 true)
  ret <8 x i32> %r
}

; expect: v[4:7] v_nop
define <8 x half> @product_as_factor(<8 x half> %second, <8 x half> %first, <8 x half> %a) {
  %factor = call <8 x half> @llvm.amdgcn.wmma.f16.16x16x16.f16.v8f16.v8f16(<8 x half> %a, <8 x half> %a, <8 x half> %first, i1 false)
  %r = call <8 x half> @llvm.amdgcn.wmma.f16.16x16x16.f16.v8f16.v8f16(<8 x half> %factor, <8 x half> %a, <8 x half> %second, i1 false)
  ret <8 x half> %r
}
