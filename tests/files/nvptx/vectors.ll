; compile: sm_75 sm_90

; expect: ld.global.nc.v4.b32 {%r1, %r2, %r3, %r4}
; expect: st.global.v4.b32
; reject: mov.b32
define ptx_kernel void @scale(ptr noalias readonly %from, ptr noalias %to) {
  %four = load <4 x float>, ptr %from
  %scaled = fmul <4 x float> %four, splat (float 3.0)
  store <4 x float> %scaled, ptr %to
  ret void
}

; expect: ld.shared.v2.b64 {%rd2, %rd3}
; expect: {%rd3, %rd2}
define void @swap(ptr addrspace(3) %at) {
  %pair = load <2 x double>, ptr addrspace(3) %at
  %swapped = shufflevector <2 x double> %pair, <2 x double> poison, <2 x i32> <i32 1, i32 0>
  store <2 x double> %swapped, ptr addrspace(3) %at
  ret void
}

; reject: .v4
define <4 x i32> @less_aligned(ptr %at) {
  %four = load <4 x i32>, ptr %at, align 8
  ret <4 x i32> %four
}

; reject: .nc
define ptx_kernel void @may_be_written(ptr readonly %from, ptr %to) {
  %word = load i32, ptr %from
  store i32 %word, ptr %to
  ret void
}

; expect: ld.global.nc.b32
define float @through_the_read_only_cache(ptr %at) {
  %x = call float @llvm.nvvm.ldg.global.f.f32.p0(ptr %at, i32 4)
  ret float %x
}

; expect: fma.rn.f16x2
; expect sm_90: add.rn.bf16x2
; expect sm_90: cvt.rn.bf16x2.f32
define void @pairs_of_halves(ptr %at, <2 x half> %h, <2 x bfloat> %b, <2 x float> %wide) {
  %fused = call <2 x half> @llvm.fma.v2f16(<2 x half> %h, <2 x half> %h, <2 x half> %h)
  store volatile <2 x half> %fused, ptr %at
  %narrow = fptrunc <2 x float> %wide to <2 x bfloat>
  %sum = fadd <2 x bfloat> %b, %narrow
  store volatile <2 x bfloat> %sum, ptr %at
  ret void
}
