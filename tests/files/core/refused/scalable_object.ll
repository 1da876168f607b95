; compile: sm_90
; error: unsupported: the size of the scalable type
define ptr @object() {
  %r = alloca [2 x <vscale x 4 x i32>]
  ret ptr %r
}
