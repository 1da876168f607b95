; compile: sm_90
; error: unaligned parts
define void @packed(<{ i8, i32 }> %s) {
  ret void
}
