; compile: sm_90
; error: must have the signature
define i32 @hinted() {
  %r = call i32 @llvm.donothing()
  ret i32 %r
}
