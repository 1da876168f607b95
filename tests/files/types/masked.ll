; compile: hexagonv75 sm_90

; run hexagonv75: <1, 2, 3, 4>, 10 -> <1, 20, 3, 40>
define <4 x i32> @load(<4 x i32> %data, i32 %bits) {
  %p = alloca <4 x i32>, align 16
  store <4 x i32> <i32 10, i32 20, i32 30, i32 40>, ptr %p
  %low = trunc i32 %bits to i4
  %mask = bitcast i4 %low to <4 x i1>
  %r = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 16 %p, <4 x i1> %mask, <4 x i32> %data)
  ret <4 x i32> %r
}

; run hexagonv75: <1, 2, 3, 4>, 6 -> <10, 2, 3, 40>
define <4 x i32> @store(<4 x i32> %data, i32 %bits) {
  %p = alloca <4 x i32>, align 16
  store <4 x i32> <i32 10, i32 20, i32 30, i32 40>, ptr %p
  %low = trunc i32 %bits to i4
  %mask = bitcast i4 %low to <4 x i1>
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %data, ptr %p, i32 4, <4 x i1> %mask)
  %r = load <4 x i32>, ptr %p
  ret <4 x i32> %r
}

; run hexagonv75: <1, 2, 3, 4>, 10 -> <1, 10, 3, 20>
define <4 x i32> @expand(<4 x i32> %data, i32 %bits) {
  %p = alloca <4 x i32>, align 16
  store <4 x i32> <i32 10, i32 20, i32 30, i32 40>, ptr %p
  %low = trunc i32 %bits to i4
  %mask = bitcast i4 %low to <4 x i1>
  %r = call <4 x i32> @llvm.masked.expandload.v4i32(ptr %p, <4 x i1> %mask, <4 x i32> %data)
  ret <4 x i32> %r
}

; run hexagonv75: <1, 2, 3, 4>, 12 -> <3, 4, 30, 40>
define <4 x i32> @compress(<4 x i32> %data, i32 %bits) {
  %p = alloca <4 x i32>, align 16
  store <4 x i32> <i32 10, i32 20, i32 30, i32 40>, ptr %p
  %low = trunc i32 %bits to i4
  %mask = bitcast i4 %low to <4 x i1>
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %data, ptr %p, <4 x i1> %mask)
  %r = load <4 x i32>, ptr %p
  ret <4 x i32> %r
}

; run hexagonv75: <3, 100000000, 0, 0>, 13 -> <40, 100000000, 10, 10>
define <4 x i32> @gather(<4 x i32> %data, i32 %bits) {
  %p = alloca <4 x i32>, align 16
  store <4 x i32> <i32 10, i32 20, i32 30, i32 40>, ptr %p
  %low = trunc i32 %bits to i4
  %mask = bitcast i4 %low to <4 x i1>
  %at = getelementptr i32, ptr %p, <4 x i32> %data
  %r = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> align 4 %at, <4 x i1> %mask, <4 x i32> %data)
  ret <4 x i32> %r
}
