; compile: hexagonv75
; error: which the function asks for and the options leave off
define <32 x i32> @same(<32 x i32> %x) "target-cpu"="hexagonv68" "target-features"="+hvxv68,+hvx-length128b" {
  ret <32 x i32> %x
}
