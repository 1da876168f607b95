; compile: hexagonv68+hvxv68+hvx-length64b

; error: unsupported: passing <16 x i32> with HVX at 64 bytes
define <16 x i32> @same(<16 x i32> %v) {
  ret <16 x i32> %v
}
