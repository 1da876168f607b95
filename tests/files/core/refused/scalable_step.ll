; compile: sm_90
; error: unsupported: the size of the scalable type
define ptr @next(ptr %p) {
  %r = getelementptr <vscale x 4 x i32>, ptr %p, i32 1
  ret ptr %r
}
