; compile: hexagonv68+hvxv68+hvx-length128b

; error: unsupported: passing <32 x i32> in HVX registers
define <32 x i32> @same(<32 x i32> %v) {
  ret <32 x i32> %v
}
