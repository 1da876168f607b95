; compile: sm_90
; error: typed-pointer.ll:4:
; error: typed pointers
define i32 @f(i32* %p) {
  ret i32 0
}
