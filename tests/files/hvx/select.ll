; compile: hexagonv75+hvxv75+hvx-length128b

; expect: v0.ub = vmin(
; at-most: 1
define <128 x i8> @select_is_min(<128 x i8> %a, <128 x i8> %b) {
  %below = icmp ule <128 x i8> %a, %b
  %r = select <128 x i1> %below, <128 x i8> %a, <128 x i8> %b
  ret <128 x i8> %r
}

; expect: :rnd
; at-most: 1
define <64 x i16> @average(<64 x i16> %a, <64 x i16> %b) {
  %x = sext <64 x i16> %a to <64 x i32>
  %y = sext <64 x i16> %b to <64 x i32>
  %raised = add <64 x i32> %x, splat (i32 1)
  %sum = add <64 x i32> %raised, %y
  %half = lshr <64 x i32> %sum, splat (i32 1)
  %r = trunc <64 x i32> %half to <64 x i16>
  ret <64 x i16> %r
}

; expect: vpacke
; reject: vextract
define <64 x i8> @narrowed_twice(<64 x i32> %a) {
  %r = trunc <64 x i32> %a to <64 x i8>
  ret <64 x i8> %r
}

; expect: vmemu(
; expect: vmem(r0+#2) =
; reject: memd
define void @copy(ptr %to, ptr %from) {
  %a = load <32 x i32>, ptr %from, align 4
  %further = getelementptr i8, ptr %to, i32 256
  store <32 x i32> %a, ptr %further, align 128
  ret void
}

; Floats that scalar instructions read are loaded as scalars.
; reject: vextract
define float @sum_in_order(ptr %from) {
  %a = load <32 x float>, ptr %from, align 128
  %r = call float @llvm.vector.reduce.fadd.v32f32(float 0.0, <32 x float> %a)
  ret float %r
}

; expect: if (!q
; reject: jump .
define void @masked(ptr %to, <32 x i32> %a) {
  %positive = icmp sgt <32 x i32> %a, zeroinitializer
  call void @llvm.masked.store.v32i32.p0(<32 x i32> %a, ptr align 128 %to, <32 x i1> %positive)
  ret void
}

; expect: vmux
; reject: vextract
define <32 x float> @float_select(<32 x float> %a, <32 x float> %b, <32 x i1> %allowed) {
  %below = fcmp olt <32 x float> %a, %b
  %both = and <32 x i1> %below, %allowed
  %r = select <32 x i1> %both, <32 x float> %a, <32 x float> %b
  ret <32 x float> %r
}

; reject: vextract
define <64 x i16> @logical_and(<64 x i16> %a, <64 x i16> %b) {
  %below = icmp slt <64 x i16> %a, %b
  %positive = icmp sgt <64 x i16> %a, zeroinitializer
  %both = select <64 x i1> %below, <64 x i1> %positive, <64 x i1> zeroinitializer
  %swapped = call <64 x i16> @llvm.bswap.v64i16(<64 x i16> %b)
  %r = select <64 x i1> %both, <64 x i16> %a, <64 x i16> %swapped
  ret <64 x i16> %r
}
