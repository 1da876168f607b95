; compile: hexagonv75
; error: `llvm.vector.extract` does not take these arguments
define <2 x i32> @f(<4 x i32> %a) {
  %r = call <2 x i32> @llvm.vector.extract.v2i32.v4i32(<4 x i32> %a, i64 4)
  ret <2 x i32> %r
}
