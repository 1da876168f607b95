; compile: sm_90
; error: an alias that is weak

@other = weak alias void (), ptr @one

define void @one() {
  ret void
}
